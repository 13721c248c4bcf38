// What goes into a kernel, and what comes out.
import type { GPU } from './gpu';
import type { Kernel } from './kernel';

/** Cells on one, two or three axes. */
type Grid<Cell> = Cell[] | Cell[][] | Cell[][][];
type Vector = [number, number] | [number, number, number] | [number, number, number, number];
type TypedArray =
  | Float32Array
  | Float64Array
  | Int8Array
  | Int16Array
  | Int32Array
  | Uint8Array
  | Uint8ClampedArray
  | Uint16Array
  | Uint32Array;
/** An instance of a browser's class in a program that has the DOM's types, and otherwise nothing. */
type FromDom<Name extends string> = typeof globalThis extends Record<Name, { prototype: infer T }> ? T : never;
type Picture =
  | FromDom<'HTMLCanvasElement'>
  | FromDom<'HTMLImageElement'>
  | FromDom<'HTMLVideoElement'>
  | FromDom<'ImageBitmap'>
  | FromDom<'ImageData'>
  | FromDom<'OffscreenCanvas'>;

export type Pixel = { r: number; g: number; b: number; a: number };

/** A result that has been read from the device. */
export type TextureArrayOutput = Grid<number> | Grid<Vector> | Float32Array | Grid<Float32Array>;
/** What a call gives. A graphical kernel gives nothing, and one with `pipeline` a `Texture`. */
export type KernelOutput = TextureArrayOutput | Texture | number | void;
/** What a call gives with `precision: 'double'`. */
export type DoubleKernelOutput = Float64Array | Grid<Float64Array> | Texture;

/** An argument or a constant, as the caller passes it. */
export type KernelVariable =
  KernelOutput | boolean | TypedArray | Grid<TypedArray> | Input | Picture | FromDom<'HTMLImageElement'>[];
/** An argument or a constant, as the kernel's function sees it. */
export type ThreadKernelVariable = TextureArrayOutput | Vector | number | boolean | Pixel | Pixel[][];
/** What a helper returns. */
export type ThreadFunctionResult = number | number[] | number[][] | Vector | Pixel | Boolean;

export interface IConstants {
  [name: string]: KernelVariable;
}

/** `this.constants`. */
export interface IConstantsThis {
  [name: string]: ThreadKernelVariable;
}

export interface IKernelXYZ {
  x: number;
  y: number;
  z: number;
}

/** Sizes, with x first. */
export type OutputDimensions = [number] | [number, number] | [number, number, number] | Int32Array;
export type TextureDimensions = [number, number];

export type GPUTextureType = 'NumberTexture' | `ArrayTexture(${1 | 2 | 3 | 4})`;
/** The name of a type, for `argumentTypes`, `constantTypes` and `returnType`. */
export type GPUVariableType =
  | 'Number'
  | 'Float'
  | 'Integer'
  | 'Boolean'
  | 'Array'
  | 'Input'
  | `Array${'' | '1D' | '2D' | '3D'}(${2 | 3 | 4})`
  | 'HTMLCanvas'
  | 'HTMLImage'
  | 'HTMLImageArray'
  | GPUTextureType;

/** A flat array that a kernel reads as if it had the axes of `size`. */
export class Input {
  constructor(value: number[] | TypedArray, size: number[] | Int32Array | { x: number; y?: number; z?: number });
  value: number[];
  size: number[];
  toArray(): TextureArrayOutput;
}

export function input(...parameters: ConstructorParameters<typeof Input>): Input;
export type input = (value: number[], size: OutputDimensions) => Input;

export interface IGPUTextureSettings {
  kernel: Kernel;
  gpu?: GPU;
  type?: GPUTextureType;
  output: number[];
  dimensions: number[];
  size: number[];
  texture: any;
  context: any;
}

/** A result that stays on the device. The garbage collector frees it, unless `delete` does so first. */
export class Texture {
  constructor(settings: IGPUTextureSettings);
  kernel: Kernel;
  toArray(): TextureArrayOutput;
  clone(): Texture;
  /** Writes zeros. */
  clear(): void;
  delete(): void;
}

// Without this line, a declaration file exports its private names too.
export {};
