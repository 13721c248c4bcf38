// A function of kernel calls, which is recorded once, fused and replayed.
import type { IConstants, IConstantsThis, KernelOutput, KernelVariable } from './values';

/** Stands for a value while the function is recorded. It can only be passed to a kernel, or returned. */
export type IPipelineHandle = any;

/** It returns a handle, or an array or an object of them. */
export type PipelineFunction = (this: { constants: IConstantsThis }, ...args: IPipelineHandle[]) => IPipelineHandle;

export type PipelineResult = KernelOutput | KernelOutput[] | Record<string, KernelOutput>;

export interface IPipelineSettings {
  constants?: IConstants;
  threads?: boolean;
}

interface PipelineMembers {
  readonly executorKind: string;
  readonly fallbackReason: string | null;
  /** Null until the first call. */
  readonly plan: object | null;
  /** The next call records the function again. */
  setConstants(constants: IConstants): this;
  destroy(): Promise<void>;
}

export interface IPipeline extends PipelineMembers {
  constants: IConstants;
  destroyed: boolean;
  call(args: ArrayLike<KernelVariable>): Promise<PipelineResult>;
}

/** What `createPipeline` gives. */
export interface IPipelineRunShortcut extends PipelineMembers {
  (...args: KernelVariable[]): Promise<PipelineResult>;
  pipeline: IPipeline;
  /** Null until the first call. */
  readonly backend: string | null;
}

// Without this line, a declaration file exports its private names too.
export {};
