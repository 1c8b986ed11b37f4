// A payment processor that does not deduplicate: every call to `charge` charges the card.
//
// Workers call it over their pipes, in order. Over HTTP on a busy machine, a lookup can overtake a charge that is
// waiting for its connection, and no handler prevents that double charge.
import { randomUUID } from "node:crypto";

export class Processor {
  /** The outcomes of all charges, by key. */
  charges = new Map();
  /** The number of calls to `find`, by the caller's language. */
  lookupCounts = { Node: 0, Python: 0 };
  /** Runs after each charge, and returns what the worker receives. With `undefined`, the call times out. */
  afterCharge = (outcome) => outcome;

  charge(key, worker) {
    // Every seventh card is declined, which is as final as a charge.
    const status = this.charges.size % 7 === 6 ? 402 : 201;
    const outcome = { status, body: `{"id": "pay_${randomUUID()}"}` };
    this.charges.getOrInsert(key, []).push(outcome);
    return this.afterCharge(outcome, worker);
  }

  find(key, worker) {
    this.lookupCounts[worker.language]++;
    return this.charges.get(key)?.[0] ?? null;
  }

  countDoubleCharges() {
    return [...this.charges.values()].filter((outcomes) => outcomes.length > 1).length;
  }
}
