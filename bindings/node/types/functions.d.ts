// The functions that run for each cell: kernels, their helpers, and the parts of kernel maps.
import type { IKernelValueTypes, ITypesList } from './settings';
import type {
  GPUVariableType,
  IConstants,
  IKernelXYZ,
  KernelOutput,
  KernelVariable,
  ThreadFunctionResult,
  ThreadKernelVariable,
} from './values';

/** `this` in a kernel or a helper. */
export interface IKernelFunctionThis<Constants = {}> {
  /** The cell that is being computed. */
  thread: IKernelXYZ;
  output: IKernelXYZ;
  constants: Constants;
  /** Sets the cell's pixel in a graphical kernel. Each component is from 0 to 1. */
  color(r: number, g?: number, b?: number, a?: number): void;
}

export interface KernelFunction<Args extends ThreadKernelVariable[] = ThreadKernelVariable[], Constants = {}> {
  (this: IKernelFunctionThis<Constants>, ...args: Args): KernelOutput;
}

/** A helper, which kernels call by its name. */
export type ThreadFunction<Args extends ThreadKernelVariable[] = ThreadKernelVariable[], Constants = {}> = (
  this: IKernelFunctionThis<Constants>,
  ...args: Args
) => ThreadFunctionResult;

/** A helper in any form that `addFunction` takes. */
export type GPUFunction<Args extends ThreadKernelVariable[] = ThreadKernelVariable[], Constants = {}> =
  ThreadFunction<Args, Constants> | IFunction | IGPUFunction | string | string[];

export interface FunctionList {
  [name: string]: Function;
}

export interface IGPUArgumentTypes extends ITypesList {}

export interface IArgumentTypes {
  argumentNames: string[];
  argumentTypes: GPUVariableType[];
}

/** A helper's types, where they are not to be inferred. */
export interface IGPUFunctionSettings {
  argumentTypes?: IGPUArgumentTypes | string[];
  returnType?: GPUVariableType;
}

export interface IFunctionSettings {
  name?: string;
  argumentNames?: string[];
  argumentTypes?: string[] | Record<string, string>;
  returnType?: string;

  // These are settings of gpu.js's own compiler, and have no effect here.
  argumentSizes?: number[];
  ast?: any;
  constants?: IConstants;
  constantTypes?: IKernelValueTypes;
  debug?: boolean;
  isRootKernel?: boolean;
  isSubKernel?: boolean;
  loopMaxIterations?: number;
  output?: number[];
  plugins?: any[];
  useLegacyEncoder?: boolean;
}

export interface IFunction {
  source: string;
  settings: IFunctionSettings;
}

export interface IGPUFunction extends IFunctionSettings {
  source: string;
}

/** A helper that is written in GLSL. */
export interface IGPUNativeFunction extends IGPUFunctionSettings {
  name: string;
  source: string;
}

export interface INativeFunction extends IGPUNativeFunction {}

export interface IInternalNativeFunction extends IArgumentTypes {
  name: string;
  source: string;
}

export interface INativeFunctionList {
  [name: string]: INativeFunction;
}

/** The helpers whose values a kernel map keeps, each under the name of its result. */
export interface ISubKernelObject {
  [result: string]: (...args: any[]) => ThreadFunctionResult;
}

export interface ISubKernelArray {
  [result: number]: (...args: any[]) => ThreadFunctionResult;
}

export interface ISubKernel {
  name: string;
  source: string;
  /** Where its values are in the result. */
  property: string | number;
  returnType: string;
}

export interface ISubKernelsResults {
  [result: string]: KernelOutput;
}

export interface IMappedKernelResult {
  /** What the kernel itself returned. */
  result?: KernelVariable;
  [result: string]: KernelVariable;
}
