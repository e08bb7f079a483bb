"""Prints include/candor/math/gamma_tables.hpp. Needs mpmath.

Each table is the Chebyshev interpolant, on u = 1/x in [0, 1], of what is left of a function
once its growth is taken out, written as a polynomial in 2u - 1.
"""

from collections.abc import Callable

import mpmath as mp

mp.mp.dps = 60
TERMS = {"float": 8, "double": 22}


def lgamma_rest(u: mp.mpf) -> mp.mpf:
    x = 1 / u
    return (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - 1) / (1 - u)


def digamma_rest(u: mp.mpf) -> mp.mpf:
    return (-mp.log(u) - mp.digamma(1 / u)) / u


def trigamma_rest(u: mp.mpf) -> mp.mpf:
    return (mp.psi(1, 1 / u) - u) / u**2


def table(name: str, rest: Callable[[mp.mpf], mp.mpf], terms: int) -> str:
    fit, error = mp.chebyfit(
        lambda t: rest((t + 1) / 2), [-1 + 1e-12, 1 - 1e-12], terms, error=True
    )
    numbers = ", ".join(repr(float(c)) for c in reversed(fit))
    return (
        f"  // Largest error: {float(error):.0e}\n"
        f"  static constexpr std::array<double, {terms}> {name}{{{numbers}}};"
    )


def main() -> None:
    print('#pragma once\n\n#include <array>\n\n#include "candor/core/config.hpp"\n')
    print("// Made by tests/tools/fit_gamma.py: polynomials in 2/x - 1, the constant term first.")
    print("namespace candor::detail {\n\ntemplate <class T>\nstruct GammaTables;\n")
    for scalar, terms in TERMS.items():
        print(f"template <>\nstruct GammaTables<{scalar}> {{")
        print(table("lgamma", lgamma_rest, terms))
        print(table("digamma", digamma_rest, terms))
        print(table("trigamma", trigamma_rest, terms))
        print("};\n")
    print("}  // namespace candor::detail")


if __name__ == "__main__":
    main()
