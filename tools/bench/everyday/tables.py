"""Dynamic programming: a whole small table in each cell, or one step of a large one."""
from call import Call, benchmark
from inputs import below, uniform


@benchmark(cpu=1 << 13, gpu=1 << 21)
def spelling(n: int) -> Call:
    """The edit distance from one word to each word of a list."""
    arguments = {"words": below(26, n, 24, dtype="u1"), "lengths": below(20, n) + 5, "typed": below(26, 12, dtype="u1")}
    return Call([n], arguments, """
        int row[25];
        int length = lengths[x];
        for (int i = 0; i <= length; i++) row[i] = i;
        for (int j = 1; j <= 12; j++) {
          int diagonal = row[0];
          row[0] = j;
          for (int i = 1; i <= length; i++) {
            int changed = diagonal + (words[x][i - 1] == typed[j - 1] ? 0 : 1);
            diagonal = row[i];
            row[i] = Math.min(Math.min(row[i], row[i - 1]) + 1, changed);
          }
        }
        return row[length];""", returns="i4")


@benchmark(cpu=1 << 10, gpu=1 << 18)
def warping(n: int) -> Call:
    """Dynamic time warping of a pattern against each stretch of a signal."""
    return Call([n], {"signal": uniform(n + 50), "pattern": uniform(50, seed=1)}, """
        float row[51];
        for (int i = 0; i <= 50; i++) row[i] = i == 0 ? 0 : 1.0e30;
        for (int j = 0; j < 50; j++) {
          float diagonal = row[0];
          row[0] = 1.0e30;
          for (int i = 1; i <= 50; i++) {
            float best = Math.min(Math.min(row[i], row[i - 1]), diagonal);
            diagonal = row[i];
            row[i] = best + Math.abs(signal[x + j] - pattern[i - 1]);
          }
        }
        return row[50];""")


@benchmark(cpu=1 << 20, gpu=1 << 26)
def knapsack(n: int) -> Call:
    """The best value for each capacity, when one more item may be taken."""
    return Call([n], {"best": below(1 << 20, n), "weights": below(999, 50), "values": below(999, 50), "item": 7}, """
        if (x < weights[item]) return best[x];
        return Math.max(best[x], best[x - weights[item]] + values[item]);""", returns="i4")


@benchmark(cpu=1001, gpu=8001)
def floyd(n: int) -> Call:
    """A step of Floyd and Warshall's shortest paths, in which -1 stands for no path."""
    return Call([n, n], {"paths": below(100, n, n) - 1, "via": 17}, """
        int direct = paths[y][x], first = paths[y][via], second = paths[via][x];
        if (first < 0 || second < 0) return direct;
        return direct < 0 ? first + second : Math.min(direct, first + second);""", returns="i4")


@benchmark(cpu=201, gpu=2001)
def detours(n: int) -> Call:
    """The shortest paths that may go through one more node."""
    return Call([n, n], {"paths": below(999, n, n)}, """
        int best = paths[y][x];
        for (int k = 0; k < n; k++) best = Math.min(best, paths[y][k] + paths[k][x]);
        return best;""", {"n": n}, returns="i4")


@benchmark(cpu=1 << 19, gpu=1 << 25)
def align(n: int) -> Call:
    """A diagonal of Smith and Waterman's table, from the two before it."""
    arguments = {"last": below(9999, n + 1), "before": below(9999, n, seed=1),
                 "gene": below(4, n, dtype="u1"), "other": below(4, n, dtype="u1", seed=1)}
    return Call([n], arguments, """
        int matched = before[x] + (gene[x] == other[n - 1 - x] ? 2 : -1);
        return Math.max(Math.max(matched, 0), Math.max(last[x] - 2, last[x + 1] - 2));""", {"n": n}, returns="i4")


@benchmark(cpu=1 << 10, gpu=1 << 18)
def viterbi(n: int) -> Call:
    """A step of n hidden Markov chains: each state's best score, and the state that it came from."""
    arguments = {"scores": uniform(n, 45), "moves": uniform(45, 45), "emits": uniform(45, 20), "seen": below(20, n)}
    return Call([45, n], arguments, """
        float best = -1.0e30;
        int from = 0;
        for (int k = 0; k < 45; k++) {
          float score = scores[y][k] + moves[k][x];
          if (score > best) { best = score; from = k; }
        }
        return [best + emits[x][seen[y]], from];""", components=2)
