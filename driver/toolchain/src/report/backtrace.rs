//! From addresses in a program to the symbols that were running, by its symbol and line tables.

use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian};
use object::{Architecture, Object, ObjectSection, ObjectSymbol, SymbolKind};

/// The function of the reporter from which addresses are counted.
pub const ANCHOR: &str = "sfnd_report_thrown";

pub struct Symboliser<'a> {
    file: object::File<'a>,
    /// By address.
    functions: Vec<Function<'a>>,
    anchor: u64,
    /// Empty unless the program is optimised.
    line_tables: addr2line::Context<EndianSlice<'a, LittleEndian>>,
}

#[derive(Clone, Copy)]
struct Function<'a> {
    symbol: &'a str,
    start: u64,
    end: u64,
}

pub struct Frame<'a> {
    pub symbol: &'a str,
    /// Which of its calls of the next function in it stands at, from 0, and how many there are.
    pub call: Option<(usize, usize)>,
}

impl<'a> Symboliser<'a> {
    pub fn of(program: &'a [u8]) -> Option<Self> {
        let file = object::File::parse(program).ok()?;
        let functions = file.symbols().filter(|it| it.kind() == SymbolKind::Text);
        let mut functions = Vec::from_iter(functions.filter_map(|it| {
            Some(Function {
                symbol: it.name().ok().filter(|_| it.size() > 0)?,
                start: it.address(),
                end: it.address().checked_add(it.size())?,
            })
        }));
        functions.sort_by_key(|it| it.start);
        let dwarf = Dwarf::load(|id| {
            let data = file
                .section_by_name(id.name())
                .and_then(|it| it.data().ok());
            Ok::<_, ()>(EndianSlice::new(data.unwrap_or_default(), LittleEndian))
        });
        Some(Self {
            anchor: functions.iter().find(|it| it.symbol == ANCHOR)?.start,
            line_tables: addr2line::Context::from_dwarf(dwarf.ok()?).ok()?,
            functions,
            file,
        })
    }

    pub fn symbols(&self) -> impl Iterator<Item = &'a str> {
        self.functions.iter().map(|it| it.symbol)
    }

    /// Innermost first, as the addresses are.
    pub fn frames(&self, addresses: &[i64]) -> Vec<Frame<'a>> {
        let (mut frames, mut callee) = (Vec::new(), None);
        for offset in addresses {
            let address = self.anchor.wrapping_add_signed(*offset);
            let before = self.functions.partition_point(|it| it.start <= address);
            let function = self.functions[..before]
                .last()
                .filter(|it| address < it.end);
            let inlined = self.inlined(address);
            match function.filter(|_| inlined.is_empty()) {
                Some(function) => frames.push(Frame {
                    symbol: function.symbol,
                    call: callee.and_then(|it| self.call(function, it, address)),
                }),
                None => frames.extend(inlined),
            }
            callee = function;
        }
        frames
    }

    /// As [`with_line_tables`](crate::instrument::with_line_tables) has written them.
    fn inlined(&self, address: u64) -> Vec<Frame<'a>> {
        let mut frames = Vec::new();
        let Ok(mut found) = self.line_tables.find_frames(address).skip_all_loads() else {
            return frames;
        };
        while let Ok(Some(frame)) = found.next() {
            let holder = || {
                let before = self.functions.partition_point(|it| it.start <= address);
                Some(self.functions[..before].last()?.symbol)
            };
            let symbol = frame.function.and_then(|it| it.name.to_string().ok());
            let call = frame
                .location
                .and_then(|it| it.line?.checked_sub(1).zip(it.column));
            frames.extend(symbol.or_else(holder).map(|symbol| Frame {
                symbol,
                call: call.map(|it| (it.0 as usize, it.1 as usize)),
            }));
        }
        frames
    }

    /// Unoptimised code has its calls in the order of the source, so they can be counted.
    fn call(&self, caller: &Function, callee: &Function, address: u64) -> Option<(usize, usize)> {
        let mut sections = self.file.sections();
        let size = caller.end - caller.start;
        let code = sections.find_map(|it| it.data_range(caller.start, size).ok()?)?;
        let word = |at: usize| Some(i32::from_le_bytes(*code.get(at..)?.first_chunk()?));
        let target = |at: usize| match self.file.architecture() {
            Architecture::X86_64 if code[at] == 0xe8 => Some(i64::from(word(at + 1)?) + 5),
            Architecture::Aarch64 if at.is_multiple_of(4) => {
                let is_call = |it: &i32| it.cast_unsigned() >> 26 == 0b100101;
                word(at).filter(is_call).map(|it| i64::from(it << 6 >> 4))
            }
            _ => None,
        };
        let calls = (0..code.len()).filter_map(|at| {
            let start = caller.start + at as u64;
            (start.wrapping_add_signed(target(at)?) == callee.start).then_some(start)
        });
        let calls = Vec::from_iter(calls);
        let place = calls
            .iter()
            .position(|it| (*it..it + 5).contains(&address))?;
        Some((place, calls.len()))
    }
}
