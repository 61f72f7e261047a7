// Waits that a signal can cut short.

/** The longest that a server lets one request wait. */
export const MAX_WAIT_SECONDS = 60;

/** Calls `listener` when the signal aborts, or at once if it has. Returns a function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  signal?.addEventListener("abort", listener);
  return () => signal?.removeEventListener("abort", listener);
}

/** Settles as the promise does, unless the signal aborts first. Then it throws the signal's reason. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => reject(signal?.reason));
    promise.then(resolve, reject).finally(stopListening);
  });
}

/** A timer of 2^31 ms or more would fire at once, so a longer one is cut to that, which is 24 days. */
export function milliseconds(seconds: number): number {
  return Math.min(seconds * 1000, 2 ** 31 - 1);
}

export function secondsNow(): number {
  return performance.now() / 1000;
}

export function secondsUntil(deadline: number): number {
  return Number(Math.max(deadline - secondsNow(), 0).toFixed(3));
}

/** Paces the retries of one request, and allows them for `seconds` after the first failure. */
export class Retries {
  readonly #seconds: number;
  #deadline: number | undefined;
  #longestPause = 0.05;

  constructor(seconds: number) {
    this.#seconds = seconds;
  }

  /** Sleeps until the next attempt is due. Returns false at once if the time for retries is over. */
  async pause(signal?: AbortSignal): Promise<boolean> {
    this.#deadline ??= secondsNow() + this.#seconds;
    const left = this.#deadline - secondsNow();
    if (left <= 0) return false;
    const seconds = Math.min(left, this.#longestPause * (0.5 + Math.random() / 2));
    this.#longestPause = Math.min(this.#longestPause * 2, 2);
    let timer: ReturnType<typeof setTimeout> | undefined;
    const slept = new Promise((resolve) => {
      timer = setTimeout(resolve, milliseconds(seconds));
    });
    await unlessAborted(slept, signal).finally(() => clearTimeout(timer));
    return true;
  }
}
