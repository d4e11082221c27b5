//! One syntax error gives one finding, and hides none in other declarations.

use sfnd_test_support::sandbox;

use crate::report::*;

const LIBRARY: &str = "\
export struct Door {
    width: int;
    height: int;
}

export fn area(door: Door, scale: int) -> int {
    let plain = door.width * door.height;
    if scale > 1 {
        return plain * scale;
    }
    return plain;
}

export fn twice(door: Door) -> int {
    return area(door, 2);
}

export fn wrong() -> int {
    return absent();
}
";

const MAIN: &str = "\
import { Door, area, twice } from \"./library\";

fn main() -> int {
    let door = Door { width: 1, height: 2 };
    return area(door, door.height) + twice(door);
}
";

#[test]
fn a_slip_is_reported_once_and_the_rest_is_checked() {
    for (from, to, code) in [
        ("    }\n", "", "E0505"),
        ("return plain;\n}", "return plain;", "E0505"),
        ("scale: int)", "scale: int", "E0501"),
        ("height: int", "height: ", "E0503"),
        ("door.height;", "door.;", "E0818"),
        ("door.height;", "\"door;", "E0505"),
        ("area(door, 2);", "area(door,", "E0505"),
    ] {
        let sandbox = sandbox!();
        sandbox.write("library.sfn", LIBRARY.replacen(from, to, 1));
        sandbox.write("main.sfn", MAIN);
        let report = check(&sandbox, &[NO_DAEMON, "library.sfn", "main.sfn"]);
        let codes = Vec::from_iter(report.findings.iter().map(|it| &*it.code));
        assert_eq!(
            codes,
            [code, "E0420"],
            "{to:?}: {}",
            shown(&report.findings)
        );
    }
}
