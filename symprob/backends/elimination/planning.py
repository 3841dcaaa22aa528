"""Selection of the multiplication and elimination order from the factors' scopes alone."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from heapq import heapify, heappop, heappush
from math import prod

from symprob.core.terms import Variable

type Sizes = Mapping[str, int]
type Step = tuple[int, int, int, int]
"""The indices of two factors and of their product, and the number of entry pairs multiplied."""


class Plan:
    """A sequence of pairwise products. A variable is summed out once no other factor has it.

    Each variable not in `kept_variables` must be in at least two of the scopes.
    """

    def __init__(
        self, scopes: Sequence[str], sizes: Sizes, kept_variables: Collection[str]
    ) -> None:
        self.sizes, self.kept_variables = sizes, kept_variables
        self.scopes = list(scopes)  # of the input factors, then of each step's result
        self.cell_counts: list[int] = []
        self.steps: list[Step] = []
        self.pair_count = 0
        self.results: list[int] = []  # indices of the factors that remain after all steps
        self._use_counts = use_counts = dict.fromkeys(kept_variables, 1)
        for scope in scopes:
            cell_count = 1
            for variable in scope:
                cell_count *= sizes[variable]
                use_counts[variable] = use_counts.get(variable, 0) + 1
            self.cell_counts.append(cell_count)

    def add_products(self, first: int, others: Iterable[int]) -> int:
        sizes, use_counts = self.sizes, self._use_counts
        scopes, cell_counts = self.scopes, self.cell_counts
        scope, size = scopes[first], cell_counts[first]
        for second in others:
            summed_size = 1
            for variable in scopes[second]:
                if variable not in scope:
                    scope += variable
                    size *= sizes[variable]
                elif use_counts[variable] > 2:
                    use_counts[variable] -= 1
                else:
                    scope = scope.replace(variable, "")
                    summed_size *= sizes[variable]
            self.steps.append((first, second, first := len(scopes), size))
            self.pair_count += size
            scopes.append(scope)
            cell_counts.append(size := size // summed_size)
        return first

    def eliminate_variables(self, weights: Sizes) -> Plan:
        """Add the steps of bucket elimination, in the min-weight order for `weights`.

        Each factor is put in the bucket of its first eliminated variable.
        """
        scopes = self.scopes
        order = dict(iter_min_weight_order(scopes, weights, self.kept_variables))
        variable_count = len(order)
        rank = dict(zip(order, range(variable_count), strict=True))
        rank |= dict.fromkeys(self.kept_variables, variable_count)
        buckets: list[list[int]] = [[] for _ in order]
        buckets.append(self.results)
        get_rank, get_cell_count = rank.__getitem__, self.cell_counts.__getitem__
        for factor, scope in enumerate(scopes):
            buckets[min(map(get_rank, scope)) if scope else variable_count].append(factor)
        for bucket in buckets[:variable_count]:
            if bucket:
                if len(bucket) > 2:
                    bucket.sort(key=get_cell_count)
                scope = scopes[factor := self.add_products(bucket[0], bucket[1:])]
                buckets[min(map(get_rank, scope)) if scope else variable_count].append(factor)
        return self

    def merge_results(self) -> Plan:
        self.results.sort(key=self.cell_counts.__getitem__)
        self.results = [self.add_products(self.results[0], self.results[1:])]
        return self

    def count_states(self, variables: Iterable[str]) -> int:
        return prod(map(self.sizes.__getitem__, variables))


def iter_min_weight_order(
    scopes: Iterable[str], weights: Sizes, kept_variables: Collection[str]
) -> Iterator[tuple[str, set[str]]]:
    """Yield each variable not in `kept_variables`, with its neighbours when it is eliminated.

    The next variable is the one whose neighbourhood has the smallest product of `weights`.
    """
    adjacency: dict[str, set[str]] = {}
    for scope in scopes:
        for variable in scope:
            if variable in adjacency:
                adjacency[variable].update(scope)
            else:
                adjacency[variable] = set(scope)
    get_weight = weights.__getitem__
    clique_weights = {
        v: prod(map(get_weight, neighbours))
        for v, neighbours in adjacency.items()
        if v not in kept_variables
    }
    heap = list(zip(clique_weights.values(), clique_weights, strict=True))
    heapify(heap)
    while clique_weights:
        min_weight, variable = heappop(heap)
        if clique_weights.get(variable) != min_weight:
            continue
        del clique_weights[variable]
        neighbours, variable_weight = adjacency[variable], weights[variable]
        neighbours.remove(variable)
        yield variable, neighbours
        for neighbour in neighbours:
            if neighbour in clique_weights:
                adjacent = adjacency[neighbour]
                new_weight = clique_weights[neighbour] // variable_weight
                adjacent.remove(variable)
                for other in neighbours:
                    if other not in adjacent:
                        adjacent.add(other)
                        new_weight *= weights[other]
                clique_weights[neighbour] = new_weight
                heappush(heap, (new_weight, neighbour))


def choose_elimination_order(
    scopes: Iterable[Iterable[Variable]], hidden: Collection[Variable]
) -> list[Variable]:
    """Return an elimination order for `hidden` that keeps the products of `scopes` small."""
    groups = [[variable] for variable in hidden] + [list(scope) for scope in scopes]
    variables = dict.fromkeys(variable for group in groups for variable in group)
    # Ties are broken by character order, and so by the order of `hidden`.
    names = {variable: chr(index) for index, variable in enumerate(variables)}
    variables_by_name = {name: variable for variable, name in names.items()}
    weights = {name: len(variable.states) or 2 for variable, name in names.items()}
    kept_variables = variables_by_name.keys() - {names[variable] for variable in hidden}
    encoded_scopes = ["".join(names[variable] for variable in group) for group in groups]
    return [
        variables_by_name[name]
        for name, _ in iter_min_weight_order(encoded_scopes, weights, kept_variables)
    ]
