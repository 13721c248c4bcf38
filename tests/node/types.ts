// A program that must compile against the package's types. It is not run.
import { GPU, Texture, alias, input, utils, weblas } from 'polykern';
import type { IConstantsThis, IKernelFunctionThis, IKernelRunShortcut, KernelOutput } from 'polykern';
import { pipeline, sgemm } from 'polykern/weblas';

interface Constants extends IConstantsThis {
  size: number;
}

function product(this: IKernelFunctionThis<Constants>, a: number[][], b: number[][]): number {
  let sum = 0;
  for (let i = 0; i < this.constants.size; i++) sum += a[this.thread.y][i] * b[i][this.thread.x];
  return sum;
}

const half = (x: number) => x / 2;
const gpu = new GPU({ backend: 'cpu' }).addFunction(
  alias(
    utils.getMinifySafeName(() => half),
    half,
  ),
);

const multiply: IKernelRunShortcut = gpu.createKernel(product, { constants: { size: 2 } }).setOutput([2, 2]);
export const rows = multiply(
  [
    [1, 2],
    [3, 4],
  ],
  input(new Float32Array(4), [2, 2]),
) as Float32Array[];
export const later: Promise<KernelOutput> = multiply.exec(rows, rows);
export const backend: string | null = multiply.backend;

const third = gpu.createKernel(
  function () {
    return this.thread.x / 3;
  },
  { output: [4], precision: 'double' },
);
export const thirds = third() as Float64Array;

const mapped = gpu.createKernelMap({ half }, function (x: number[]) {
  return half(x[this.thread.x]);
});
export const halves = (mapped.setPipeline(true)([1, 2]).half as Texture).toArray();
export const fused = gpu.createPipeline((a, b) => multiply(multiply(a, b), b))(rows, rows);

export const flat: Float32Array = sgemm(1, 1, 2, 1, [1, 2], weblas.util.fromArray([[3], [4]]), 0, null);
const [left, right] = new pipeline.Tensor([1, 8], new Float32Array(8)).split(4);
export const joined: Float32Array = pipeline.sclmp(0, null, pipeline.Tensor.combine(left, right, 4)).transfer();

// @ts-expect-error: there is no such mode.
new GPU({ mode: 'fast' });
// @ts-expect-error: a kernel takes no strings.
multiply('a', 'b');
gpu.createKernel(function () {
  // @ts-expect-error: a thread has three axes.
  return this.thread.w;
});
// @ts-expect-error: the pipeline's functions take tensors.
pipeline.sscal(2, 0, flat);
