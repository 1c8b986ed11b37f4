// Polling, for tests and benchmarks.
import { setTimeout as sleep } from "node:timers/promises";

/** @typedef {{ timeoutMs?: number, intervalMs?: number }} PollOptions */

/**
 * Polls `condition` until it returns a truthy value, and returns that value. An exception counts as false.
 * @template T
 * @param {string} description Completes "Timed out waiting until".
 * @param {() => T | Promise<T>} condition
 * @param {PollOptions} options
 * @returns {Promise<NonNullable<T>>}
 */
export async function waitUntil(description, condition, { timeoutMs = 180_000, intervalMs = 200 } = {}) {
  const deadlineMs = performance.now() + timeoutMs;
  for (; ; await sleep(intervalMs)) {
    const isLastAttempt = performance.now() >= deadlineMs;
    let cause;
    try {
      const value = await condition();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (isLastAttempt)
      throw new Error(`Timed out after ${timeoutMs} ms waiting until ${description}`, { cause });
  }
}

/**
 * Calls `action` until it stops throwing, and returns its result.
 * @template T
 * @param {() => T | Promise<T>} action
 * @param {PollOptions} options
 */
export async function retryUntilSuccess(action, { timeoutMs = 15_000, intervalMs = 50 } = {}) {
  const attempt = async () => ({ result: await action() });
  return (await waitUntil("the action succeeds", attempt, { timeoutMs, intervalMs })).result;
}
