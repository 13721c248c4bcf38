// The object that makes kernels.
import type {
  GPUFunction,
  IGPUFunctionSettings,
  IGPUNativeFunction,
  IKernelFunctionThis,
  IMappedKernelResult,
  ISubKernelArray,
  ISubKernelObject,
  KernelFunction,
  ThreadFunction,
} from './functions';
import type { IKernelMapRunShortcut, IKernelRunShortcut, IKernelRunShortcutBase, Kernel } from './kernel';
import type { IPipelineRunShortcut, IPipelineSettings, PipelineFunction } from './pipeline';
import type { IGPUKernelSettings, IGPUSettings, IKernelJSON } from './settings';
import type { DoubleKernelOutput, IConstantsThis, Texture, ThreadKernelVariable } from './values';

/** A kernel that takes the parameters of its function, and gives a grid of what that returns. */
type TypedKernel<F extends KernelFunction> = ((
  ...args: Parameters<F>
) => ReturnType<F>[] | ReturnType<F>[][] | ReturnType<F>[][][] | Texture | void) &
  IKernelRunShortcutBase;

type KernelMap<Args extends ThreadKernelVariable[], Constants, Parts> = ((
  this: IKernelFunctionThis<Constants>,
  ...args: Args
) => IMappedKernelResult) &
  IKernelMapRunShortcut<Parts>;

export class GPU {
  static isCanvasSupported: boolean;
  static isGPUHTMLImageArraySupported: boolean;
  static isGPUSupported: boolean;
  static isHeadlessGLSupported: boolean;
  static isKernelMapSupported: boolean;
  static isOffscreenCanvasSupported: boolean;
  static isSinglePrecisionSupported: boolean;
  static isWebAssemblySupported: boolean;
  static isWebGL2Supported: boolean;
  static isWebGLSupported: boolean;
  static isWebGPUSupported: boolean;
  static isWebGPUAvailable(): Promise<boolean>;

  constructor(settings?: IGPUSettings);

  mode: string;
  Kernel: typeof Kernel;
  kernels: Kernel[];
  functions: GPUFunction[];
  nativeFunctions: IGPUNativeFunction[];
  canvas: any;
  context: any;

  /** Makes a kernel of a function that computes one cell, of its text, or of what `toJSON` gave. */
  createKernel(source: string | IKernelJSON, settings?: IGPUKernelSettings): IKernelRunShortcut;
  createKernel<Args extends ThreadKernelVariable[], Constants extends IConstantsThis>(
    source: KernelFunction<Args, Constants>,
    settings: IGPUKernelSettings & { precision: 'double' },
  ): IKernelRunShortcutBase<DoubleKernelOutput>;
  createKernel<Args extends ThreadKernelVariable[], Constants extends IConstantsThis>(
    source: KernelFunction<Args, Constants>,
    settings?: IGPUKernelSettings,
  ): IKernelRunShortcut;
  createKernel<F extends KernelFunction>(source: F, settings?: IGPUKernelSettings): TypedKernel<F>;

  /** Makes a kernel that also gives, for each cell, what each of `parts` returned to it. */
  createKernelMap<Args extends ThreadKernelVariable[], Constants = null>(
    parts: ISubKernelObject,
    source: ThreadFunction<Args, Constants>,
    settings?: IGPUKernelSettings,
  ): KernelMap<Args, Constants, ISubKernelObject>;
  createKernelMap<Args extends ThreadKernelVariable[], Constants = null>(
    parts: ISubKernelArray,
    source: ThreadFunction<Args, Constants>,
    settings?: IGPUKernelSettings,
  ): KernelMap<Args, Constants, ISubKernelArray>;

  /** Takes some kernels, and last a function that calls them. What they pass to each other stays on the device. */
  combineKernels(...kernels: KernelFunction[]): IKernelRunShortcut;
  combineKernels<F extends KernelFunction>(...kernels: F[]): TypedKernel<F>;
  combineKernels(...kernels: Function[]): IKernelRunShortcut;

  createPipeline(source: PipelineFunction, settings?: IPipelineSettings): IPipelineRunShortcut;

  /** Adds a helper for the kernels that are made from now on. */
  addFunction<Args extends ThreadKernelVariable[] = ThreadKernelVariable[], Constants = {}>(
    source: GPUFunction<Args, Constants>,
    settings?: IGPUFunctionSettings,
  ): this;
  addNativeFunction(name: string, source: string, settings?: IGPUFunctionSettings): this;
  injectNative(source: string): this;
  setFunctions(functions: any): this;
  setNativeFunctions(functions: IGPUNativeFunction[]): this;

  /** Destroys all its kernels. */
  destroy(): Promise<void>;
}

// Without this line, a declaration file exports its private names too.
export {};
