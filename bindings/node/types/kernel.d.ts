// A kernel, and the function that runs it.
import type {
  GPUFunction,
  IFunction,
  IFunctionSettings,
  IGPUNativeFunction,
  IInternalNativeFunction,
  ISubKernel,
  KernelFunction,
} from './functions';
import type {
  GPUInternalMode,
  GPUMode,
  IDirectKernelSettings,
  IKernelJSON,
  IKernelSettings,
  IKernelValueTypes,
  Precision,
  Tactic,
} from './settings';
import type {
  GPUVariableType,
  IConstants,
  KernelOutput,
  KernelVariable,
  Texture,
  ThreadKernelVariable,
} from './values';

type PrecisionFormats = Record<`${'low' | 'medium' | 'high'}${'Int' | 'Float'}Precision`, { rangeMax: number }>;

export interface IKernelFeatures extends PrecisionFormats {
  channelCount: number;
  maxTextureSize: number;
  kernelMap: boolean;
  isDrawBuffers: boolean;
  isFloatRead: boolean;
  isIntegerDivisionAccurate: boolean;
  isSpeedTacticSupported: boolean;
  isTextureFloat: boolean;
}

/** Replaces a function with GLSL in gpu.js. */
export interface IPlugin {
  name: string;
  source: string;
  functionMatch: string;
  functionReplace: string;
  functionReturnType: GPUVariableType;
  onBeforeRun: (kernel: Kernel) => void;
}

export const plugins: { mathRandom: IPlugin };

/** Its settings are properties, which `IKernelSettings` describes, and each has a setter that can be chained. */
export class Kernel {
  static mode: GPUMode | GPUInternalMode;
  static isSupported: boolean;
  static features: IKernelFeatures;
  static getFeatures(): IKernelFeatures;

  constructor(source: KernelFunction | IKernelJSON | string, settings?: IDirectKernelSettings);

  /** The polykern backend that ran the latest call, such as 'vulkan' or 'cpu'. */
  readonly backend: string | null;
  fallbackReason: string | null;
  built: boolean;
  source: string | IKernelJSON;
  /** The latest result of a kernel with `pipeline`, and those of a kernel map's parts. */
  texture: Texture;
  mappedTextures?: Texture[];
  readonly texSize: [number, number];
  getVariablePrecisionString(textureSize?: number[], tactic?: Tactic, isInt?: boolean): string;

  canvas: any;
  constants: IConstants;
  context: any;
  debug: boolean;
  functions: IFunction[];
  graphical: boolean;
  immutable: boolean;
  loopMaxIterations: number;
  nativeFunctions: IInternalNativeFunction[];
  output: number[];
  pipeline: boolean;
  plugins: IPlugin[];
  subKernels: ISubKernel[];
  tactic: Tactic;
  useLegacyEncoder: boolean;
  validate: boolean;

  /** Compiles for arguments like these, which the first call would otherwise do. */
  build(...args: KernelVariable[]): void;
  run(...args: KernelVariable[]): KernelVariable;
  /** The RGBA bytes of a graphical kernel's latest call. */
  getPixels(flip?: boolean): Uint8ClampedArray;
  /** JavaScript that runs alone, and computes what the kernel does for arguments like these. */
  toString(...args: KernelVariable[]): string;
  toJSON(): IKernelJSON;
  destroy(removeCanvasReferences?: boolean): void;

  addFunction<Args extends ThreadKernelVariable[]>(source: GPUFunction<Args>, settings?: IFunctionSettings): this;
  addNativeFunction(name: string, source: string): this;
  addSubKernel(part: ISubKernel): this;
  /** Puts GLSL before the native functions. */
  prependString(text: string): void;
  hasPrependString(text: string): boolean;
  setArgumentTypes(types: IKernelValueTypes | GPUVariableType[]): this;
  setAsyncMode(on: boolean): this;
  setCanvas(canvas: any): this;
  setConstants(constants: IConstants): this;
  setConstants<Constants>(constants: Constants & IConstants): this;
  setConstantTypes(types: IKernelValueTypes): this;
  setContext(context: any): this;
  setDebug(on: boolean): this;
  setDynamicArguments(on: boolean): this;
  setDynamicOutput(on: boolean): this;
  setFunctions(functions: any): this;
  setGraphical(on: boolean): this;
  setImmutable(on: boolean): this;
  setLoopMaxIterations(limit: number): this;
  setNativeFunctions(functions: IGPUNativeFunction[]): this;
  setOptimizeFloatMemory(on: boolean): this;
  setOutput(output: NonNullable<IKernelSettings['output']>): this;
  setPipeline(on: boolean): this;
  setPrecision(precision: Precision): this;
  setRandomSeed(seed: number): this;
  setStrictIntegers(on: boolean): this;
  setTactic(tactic: Tactic): this;
  setUseLegacyEncoder(on: boolean): this;
  setWarnVarUsage(on: boolean): this;
}

export class CPUKernel extends Kernel {}
export class WebAssemblyKernel extends Kernel {}
export class WebGPUKernel extends Kernel {}
export class GLKernel extends Kernel {}
export class WebGLKernel extends GLKernel {}
export class WebGL2Kernel extends WebGLKernel {}
export class HeadlessGLKernel extends WebGLKernel {}

/** A function that runs a kernel, and has all the kernel's members. */
export interface IKernelRunShortcutBase<Result = KernelOutput> extends Kernel {
  (...args: KernelVariable[]): Result;
  /** The same call, which leaves the event loop free. */
  exec(...args: KernelVariable[]): Promise<Result>;
  kernel: Kernel;
}

export interface IKernelRunShortcut extends IKernelRunShortcutBase {}

export interface IKernelMapRunShortcut<Parts> extends IKernelRunShortcutBase<
  { result: KernelOutput } & { [Name in keyof Parts]: KernelOutput }
> {}

// Without this line, a declaration file exports its private names too.
export {};
