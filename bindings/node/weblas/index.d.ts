// The types of weblas's functions. Every matrix is stored row by row, and has M rows and N columns.

/** A `Float32Array` is read where it is. Any other array is converted to one. */
type Numbers = ArrayLike<number>;
/** As in weblas, null is 0 for the lower bound of a clamp, and no limit for the upper. */
type Bound = number | null | undefined;

/** a X + Y, for vectors of length N. */
export function saxpy(N: number, a: number, X: Numbers, Y: Numbers | number): Float32Array;
/** a X + b. */
export function sscal(M: number, N: number, a: number, b: number, X: Numbers): Float32Array;
/** alpha A B + beta C, where A is M by K, B is K by N, and C is a row that is added to every row. */
export function sgemm(
  M: number,
  N: number,
  K: number,
  alpha: number,
  A: Numbers,
  B: Numbers,
  beta?: number | null,
  C?: Numbers | null,
): Float32Array;
/** (X - mu) / sigma. */
export function sstd(M: number, N: number, mu: number, sigma: number, X: Numbers): Float32Array;
/** The maximum of each window of `factor` by `factor` pixels, in an image of M by N pixels. */
export function sdwns(M: number, N: number, channels: number, factor: number, stride: number, X: Numbers): Float32Array;
/** X, limited to the range from a to b. */
export function sclmp(M: number, N: number, a: Bound, b: Bound, X: Numbers): Float32Array;

/** The same operations on matrices that stay on the device. */
export namespace pipeline {
  /** Unless `keep` is true, a method deletes the tensors that it was given. */
  class Tensor {
    /** Copies the data. Without data, it holds zeros. */
    constructor(shape: ArrayLike<number>, data?: Numbers | null);
    /** Rows and columns. */
    shape: [number, number];
    /** What the functions of `gpu` take. */
    texture: gpu.Texture;
    transfer(keep?: boolean): Float32Array;
    reshape(shape: ArrayLike<number>, keep?: boolean): Tensor;
    transpose(keep?: boolean): Tensor;
    /** Deals stripes of `stride` columns alternately to two tensors. */
    split(stride: number, keep?: boolean): [Tensor, Tensor];
    /** The inverse of `split`. */
    static combine(first: Tensor, second: Tensor, stride: number, keep?: boolean): Tensor;
    delete(): void;
  }

  function sscal(a: number, b: number, X: Tensor): Tensor;
  /** B is given as its transpose, of N rows and K columns. */
  function sgemm(alpha: number, A: Tensor, transposedB: Tensor, beta?: number | null, C?: Tensor | null): Tensor;
  function sdwns(channels: number, factor: number, stride: number, X: Tensor): Tensor;
  function sclmp(a: Bound, b: Bound, X: Tensor): Tensor;
  /** A row for each patch of `factor` by `factor` pixels, in an image that has `margin` zeros around it. */
  function slokn(channels: number, factor: number, stride: number, margin: number | null, X: Tensor): Tensor;
}

/** The same operations once more, which put their results into the texture `out`. */
export namespace gpu {
  interface Texture {
    readonly shape: [number, number];
  }

  const gl: {
    createDataTexture(M: number, N: number, data: Numbers | null): Texture;
    createOutputTexture(M: number, N: number): Texture;
    /** The numbers of the latest `out`. */
    readData(M: number, N: number): ArrayBuffer;
    /** How many columns are missing to a multiple of four. */
    getPad(N: number): number;
    context: { deleteTexture(texture: Texture | null): void };
  };

  function sscal(M: number, N: number, a: number, b: number, X: Texture, out: Texture): void;
  function sgemm(
    M: number,
    N: number,
    K: number,
    alpha: number,
    A: Texture,
    transposedB: Texture,
    beta: number | null,
    C: Texture | null,
    out: Texture,
  ): void;
  function sdwns(
    M: number,
    N: number,
    channels: number,
    factor: number,
    stride: number,
    X: Texture,
    out: Texture,
  ): void;
  function sclmp(M: number, N: number, a: Bound, b: Bound, X: Texture, out: Texture): void;
  /** Copies X. N may include the columns of `getPad`, which are zeros. */
  function encode(M: number, N: number, X: Texture, out: Texture): void;
}

export namespace util {
  /** The rows, or with `transpose` the columns, one after another. */
  function fromArray<T = Float32Array>(
    rows: ArrayLike<Numbers>,
    type?: (new (length: number) => T) | null,
    transpose?: boolean,
  ): T;
  function transpose<T extends Numbers>(M: number, N: number, X: T): T;
}

// Without this line, a declaration file exports its private names too.
export {};
