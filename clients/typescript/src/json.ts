// JSON that never rounds an integer, and never drops or alters a value unseen.

import * as lossless from "lossless-json";
import { InvalidValue } from "./errors.js";

// An integer of 15 digits or fewer is always safe, so most replies can go to the much faster built-in parser.
const MAY_BE_UNSAFE = /\d{16}/;

/** An integer past `Number.MAX_SAFE_INTEGER` becomes a `bigint`, and every other number a `number`. */
export function parse(text: string): unknown {
  return MAY_BE_UNSAFE.test(text) ? lossless.parse(text, null, parseNumber) : JSON.parse(text);
}

/** Returns undefined if the text is not a JSON object. */
export function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    const value = parse(text);
    return tagOf(value) === "Object" ? (value as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}

function parseNumber(text: string): number | bigint {
  const number = Number(text);
  return lossless.isInteger(text) && !Number.isSafeInteger(number) ? BigInt(text) : number;
}

/** As in `JSON.stringify`, `toJSON` is used and a property that is undefined is left out. Anything else that JSON
 * does not have throws `InvalidValue`. */
export function stringify(value: unknown): string {
  try {
    return lossless.stringify(value, checked) as string;
  } catch (error) {
    if (error instanceof RangeError) throw new InvalidValue("The value contains itself, or is nested too deeply.");
    throw error;
  }
}

function checked(this: unknown, _key: string, given: unknown): unknown {
  if (given instanceof Date && Number.isNaN(given.getTime())) refuse("an invalid Date");
  const value = hasToJson(given) && !ArrayBuffer.isView(given) ? given.toJSON() : given;
  if (value === undefined && !Array.isArray(this)) return value;
  if (typeof value === "number") return checkedNumber(value);
  const isJson = typeof value === "object" ? /^(Null|Array|Object)$/ : /^(String|Boolean|BigInt)$/;
  if (!isJson.test(tagOf(value))) refuse(value === undefined ? "undefined" : `a ${tagOf(value)}`);
  return value;
}

function checkedNumber(number: number): number {
  if (!Number.isFinite(number)) refuse(String(number));
  if (Math.abs(number) > Number.MAX_SAFE_INTEGER) {
    throw new InvalidValue(`The number ${number} is past 2^53 - 1, so it may have been rounded. Give it as a bigint.`);
  }
  return number;
}

function hasToJson(value: unknown): value is { toJSON(): unknown } {
  return typeof value === "object" && value !== null && "toJSON" in value && typeof value.toJSON === "function";
}

function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

function refuse(what: string): never {
  throw new InvalidValue(`The value holds ${what}, which is not JSON. Convert it first.`);
}
