// `alias` and `utils`.
import type { Precision } from './settings';
import type { Input, Texture } from './values';

/** A copy of a function that is declared as `name`, which is what kernels then call it. */
export function alias<F>(name: string, source: F): F;

type Sizes = ArrayLike<number>;
type Nested = ArrayLike<number> | ArrayLike<Nested>;
type Flatten = (array: Nested, target: { set(numbers: ArrayLike<number>, offset?: number): void }) => void;

/** The functions that nest a flat array in rows, on one, two and three axes. */
type Erectors<Start extends string, End extends string, Row> = Record<
  `${Start}${End}`,
  (array: Float32Array, width: number) => Row
> &
  Record<`${Start}2D${End}`, (array: Float32Array, width: number, height: number) => Row[]> &
  Record<`${Start}3D${End}`, (array: Float32Array, width: number, height: number, depth: number) => Row[][]>;

interface Utils extends Record<`flatten${'' | `${2 | 3 | 4}dArray`}To`, Flatten> {
  systemEndianness(): 'LE' | 'BE';
  getSystemEndianness(): 'LE' | 'BE';
  clone<T>(value: T): T;
  allPropertiesOf(object: object): string[];
  warnDeprecated(kind: string, name: string, replacement?: string): void;

  isFunction(value: unknown): value is Function;
  isFunctionString(value: unknown): boolean;
  getFunctionNameFromString(text: string): string | null;
  getFunctionBodyFromString(text: string): string;
  getArgumentNamesFromString(text: string): string[];
  flattenFunctionToString(
    source: string | Function,
    lookups: {
      findDependency(object: string, name: string): string | null;
      thisLookup(name: string): string;
    },
  ): string;
  /** The name that a minifier has left to the variable in `() => variable`. */
  getMinifySafeName<T>(getter: () => T): string;
  sanitizeName(name: string): string;
  linesToString(lines: string[]): string;
  glslFloatLiteral(number: number): string;

  isArray(value: unknown): value is ArrayLike<unknown>;
  getVariableType(value: unknown, strictIntegers?: boolean): string;
  typeFitsValue(type: string, value: unknown): boolean;
  /** The sizes with x first. `pad` fills them up to three with ones. */
  getDimensions(value: Nested | Input | Texture, pad?: boolean): Int32Array;
  roundTo(number: number, step: number): number;
  closestSquareDimensions(count: number): Int32Array;
  getKernelTextureSize(settings: { optimizeFloatMemory?: boolean; precision?: Precision }, sizes: Sizes): Int32Array;
  getMemoryOptimizedFloatTextureSize(sizes: Sizes, bitRatio: number): Int32Array;
  getMemoryOptimizedPackedTextureSize(sizes: Sizes, bitRatio: number): Int32Array;

  splitArray<T extends ArrayBufferView>(array: T, length: number): T[];
  flipPixels<T extends Uint8Array | Uint8ClampedArray>(pixels: T, width: number, height: number): T;
}

export const utils: Utils &
  Erectors<'erect', 'Float' | 'PackedFloat', Float32Array> &
  Erectors<'erectMemoryOptimized', 'Float', Float32Array> &
  Erectors<'erect', `Array${2 | 3 | 4}`, Float32Array[]>;

// Without this line, a declaration file exports its private names too.
export {};
