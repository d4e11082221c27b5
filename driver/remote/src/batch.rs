//! Gathers the items that many tasks ask about at once into few calls.

use std::mem;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use crate::fault::Fault;

/// How long the first item of a batch waits for company.
const LINGER: Duration = Duration::from_millis(1);

/// A call's outcome for each of its items, in order.
pub type Outcomes<T> = Result<Vec<Result<T, Fault>>, Fault>;

pub struct Batcher<I, O>(mpsc::UnboundedSender<Asked<I, O>>);

struct Asked<I, O> {
    item: I,
    bytes: u64,
    answer: oneshot::Sender<Result<O, Fault>>,
}

impl<I: Send + 'static, O: Send + 'static> Batcher<I, O> {
    /// `call` gets items of at most `limit` bytes together. Calls do not wait for each other.
    pub fn new<F: Future<Output = Outcomes<O>> + Send + 'static>(
        limit: u64,
        call: impl Fn(Vec<I>) -> F + Send + 'static,
    ) -> Self {
        let (sender, mut receiver) = mpsc::unbounded_channel::<Asked<I, O>>();
        let send = move |batch: Vec<Asked<I, O>>| {
            let (items, answers) = batch.into_iter().map(|it| (it.item, it.answer)).unzip();
            tokio::spawn(hand_out(call(items), answers));
        };
        tokio::spawn(async move {
            while let Some(first) = receiver.recv().await {
                tokio::time::sleep(LINGER).await;
                let (mut bytes, mut batch) = (first.bytes, vec![first]);
                while let Ok(next) = receiver.try_recv() {
                    if bytes + next.bytes > limit {
                        bytes = 0;
                        send(mem::take(&mut batch));
                    }
                    bytes += next.bytes;
                    batch.push(next);
                }
                send(batch);
            }
        });
        Self(sender)
    }

    pub async fn ask(&self, item: I, bytes: u64) -> Result<O, Fault> {
        let (answer, answered) = oneshot::channel();
        let _ = self.0.send(Asked {
            item,
            bytes,
            answer,
        });
        answered.await.unwrap_or(Err(Fault::Damaged))
    }
}

async fn hand_out<O>(
    call: impl Future<Output = Outcomes<O>>,
    answers: Vec<oneshot::Sender<Result<O, Fault>>>,
) {
    let failed = |fault: Fault| answers.iter().map(|_| Err(fault.clone())).collect();
    let outcomes = call.await.unwrap_or_else(failed);
    for (answer, outcome) in answers.into_iter().zip(outcomes) {
        let _ = answer.send(outcome);
    }
}

#[cfg(test)]
#[tokio::test]
async fn items_that_come_together_share_calls_up_to_the_limit() {
    let batcher = Batcher::new(10, |items: Vec<u64>| async move {
        Ok(items.iter().map(|it| Ok((*it, items.len()))).collect())
    });
    let asked = [3, 3, 3, 4, 6, 10].map(|it| batcher.ask(it, it));
    let answers = futures_util::future::try_join_all(asked).await.unwrap();
    assert_eq!(answers, [(3, 3), (3, 3), (3, 3), (4, 2), (6, 2), (10, 1)]);
}
