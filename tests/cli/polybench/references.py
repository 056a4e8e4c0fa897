"""What the kernels beside this file compute, in NumPy. Each leaves its results in its arguments."""

import numpy as np


def gemm(alpha, beta, A, B, C, **_):
    C[:] = alpha * A @ B + beta * C


def two_mm(alpha, beta, A, B, C, D, **_):
    D[:] = alpha * A @ B @ C + beta * D


def three_mm(A, B, C, D, G, **_):
    G[:] = A @ B @ C @ D


def atax(A, x, y, **_):
    y[:] = A.T @ A @ x


def bicg(A, p, r, s, q, **_):
    s[:], q[:] = A.T @ r, A @ p


def doitgen(A, C4, **_):
    A[:] = A @ C4


def mvt(x1, x2, y1, y2, A, **_):
    x1 += A @ y1
    x2 += A.T @ y2


def gemver(alpha, beta, A, u1, v1, u2, v2, w, x, y, z, **_):
    A += np.outer(u1, v1) + np.outer(u2, v2)
    x += beta * A.T @ y + z
    w += alpha * A @ x


def gesummv(alpha, beta, A, B, x, y, **_):
    y[:] = (alpha * A + beta * B) @ x


def symm(alpha, beta, A, B, C, **_):
    C[:] = alpha * (np.tril(A) + np.tril(A, -1).T) @ B + beta * C


def syrk(alpha, beta, A, C, **_):
    C[:] = np.tril(alpha * A @ A.T + beta * C) + np.triu(C, 1)


def syr2k(alpha, beta, A, B, C, **_):
    C[:] = np.tril(alpha * (A @ B.T + B @ A.T) + beta * C) + np.triu(C, 1)


def trmm(alpha, A, B, **_):
    B[:] = alpha * (B + np.tril(A, -1).T @ B)


def covariance(data, Cov, **_):
    Cov[:] = np.cov(data.T)
    data -= data.mean(0)


def correlation(data, Corr, n, **_):
    spread = data.std(0)
    data[:] = (data - data.mean(0)) / np.sqrt(n) / np.where(spread <= 0.1, 1, spread)
    Corr[:] = data.T @ data
    np.fill_diagonal(Corr, 1)


def cholesky(A, **_):
    A[:] = np.linalg.cholesky(np.tril(A) + np.tril(A, -1).T) + np.triu(A, 1)


def lu(A, n):
    for k in range(n):
        A[k + 1:, k] /= A[k, k]
        A[k + 1:, k + 1:] -= np.outer(A[k + 1:, k], A[k, k + 1:])


def ludcmp(A, b, x, n):
    x[:] = np.linalg.solve(A, b)
    lu(A, n)


def trisolv(L, b, x, **_):
    x[:] = np.linalg.solve(np.tril(L), b)


def durbin(r, y, n):
    lags = abs(np.subtract.outer(range(n), range(n)))
    y[:] = np.linalg.solve(np.append(1, r)[lags], -r)


def gramschmidt(A, R, Q, **_):
    q, r = np.linalg.qr(A)
    signs = np.sign(r.diagonal())
    Q[:], R[:] = q * signs, r * signs[:, None]
    A[:] = Q * R.diagonal()


def floyd_warshall(path, n):
    for k in range(n):
        path[:] = np.minimum(path, path[:, k, None] + path[k])


def nussinov(bases, Table, n):
    Table[:] = 0
    for i in reversed(range(n)):
        for j in range(i + 1, n):
            paired = Table[i + 1, j - 1] + (i < j - 1 and bases[i] + bases[j] == 3)
            Table[i, j] = max(paired, *(Table[i, k] + Table[k + 1, j] for k in range(i, j)))


def jacobi_1d(A, B, T, **_):
    for old, new in [(A, B), (B, A)] * T:
        new[1:-1] = 0.33333 * (old[:-2] + old[1:-1] + old[2:])


def add_neighbours(A):
    """For each element that is on no edge, the sum of those that share a side with it."""
    inside = (slice(1, -1),) * A.ndim
    return sum(np.roll(A, shift, axis) for axis in range(A.ndim) for shift in (-1, 1))[inside]


def jacobi_2d(A, T, **_):
    for _ in range(2 * T):
        A[1:-1, 1:-1] = 0.2 * (A[1:-1, 1:-1] + add_neighbours(A))


def heat_3d(A, T, **_):
    for _ in range(2 * T):
        A[1:-1, 1:-1, 1:-1] += 0.125 * (add_neighbours(A) - 6 * A[1:-1, 1:-1, 1:-1])


def seidel_2d(A, T, n):
    for _, i, j in np.ndindex(T, n - 2, n - 2):
        A[i + 1, j + 1] = A[i:i + 3, j:j + 3].sum() / 9


def fdtd_2d(ex, ey, hz, source, **_):
    for value in source:
        ey[0] = value
        ey[1:] -= 0.5 * np.diff(hz, axis=0)
        ex[:, 1:] -= 0.5 * np.diff(hz, axis=1)
        hz[:-1, :-1] -= 0.7 * (np.diff(ex, axis=1)[:-1] + np.diff(ey, axis=0)[:, :-1])


def adi(u, n, T):
    def solve_columns(grid, down, across):
        """A step that is explicit along rows and implicit down columns, whose ends are 1."""
        known = grid[:, 1:-1] + across * np.diff(grid, 2, axis=1)
        matrix = (1 + 2 * down) * np.eye(n) - down * (np.eye(n, k=1) + np.eye(n, k=-1))
        known[[0, -1]], matrix[[0, -1]] = 1, np.eye(n)[[0, -1]]
        return np.linalg.solve(matrix, known)

    rate = n * n / T
    for _ in range(T):
        v = np.zeros((n, n))
        v[:, 1:-1] = solve_columns(u, rate, rate / 2)
        u[1:-1] = solve_columns(v.T, rate / 2, rate).T


def deriche(In, Out, alpha, **_):
    decay = np.exp(-alpha)
    gain = (1 - decay) ** 2 / (1 + 2 * alpha * decay - np.exp(2 * alpha))

    def sweep(x, taps):
        y = np.zeros((len(x) + 2, x.shape[1]))
        x = np.pad(x, [(2, 0), (0, 0)])
        for i in range(2, len(x)):
            y[i] = (gain * np.dot(taps, x[i - 2:i + 1]) +
                    2 ** -alpha * y[i - 1] - decay ** 2 * y[i - 2])
        return y[2:]

    def smooth_columns(x):
        return (sweep(x, [0, decay * (alpha - 1), 1]) +
                sweep(x[::-1], [-decay ** 2, decay * (alpha + 1), 0])[::-1])

    Out[:] = smooth_columns(smooth_columns(In.T).T)
