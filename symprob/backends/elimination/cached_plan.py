"""One elimination order for an entire network, with every table transposed for it in advance.

For most queries on an imported network, planning would take longer than the arithmetic, so it is
done once. A variable has the same axis in every array, and shares it only with variables that
never occur in the same factor. An unused axis has length 1, so numpy's broadcasting aligns them.

A set of variables is a bit mask, with two bits per variable for each doubling of its states. So
`bit_count` gives the size of a table, and `bit_length` the index of its first eliminated variable.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import attrgetter, mul
from typing import Any

import numpy as np

from symprob.backends.elimination.costs import WORD_BITS
from symprob.backends.elimination.dense import FULL_SLICE, get_array
from symprob.backends.elimination.factors import Factor
from symprob.backends.elimination.planning import iter_min_weight_order

# The work, in cells times bits, that takes as long as building a new plan for a query.
WORK_PER_PLAN = 3_000_000
WORK_PER_VARIABLE = 120_000
MAX_NEIGHBOURS = 28
MAX_TABLES = 3_000  # the memory for masks is quadratic in this
WITNESS_COUNT = 1_024
GET_SIZE = attrgetter("size")


class Node:
    """A variable, with its table."""

    def __init__(
        self, table: Factor, parents: Sequence[Node], mask: int, axis: int, dimension_count: int
    ) -> None:
        self.mask, self.axis, self.family = mask, axis, [*parents, self]
        self.scope_mask: int = sum(member.mask for member in self.family)
        self.ancestor_mask: int = mask
        self.dependent_mask = 0  # the variables whose tables contain this one
        self.linked_mask = 0  # the variables whose tables share a variable with this table
        for member in self.family:
            self.ancestor_mask |= member.ancestor_mask
            member.dependent_mask |= mask
        entries, size, axes = get_array(table), table.shape[-1], [m.axis for m in self.family]
        broadcast_index = [
            FULL_SLICE if index in axes else None for index in range(dimension_count)
        ]
        self.entries = entries.transpose([*map(axes.index, sorted(axes))]).copy()[*broadcast_index]
        self.bits = math.log2(table.scale)  # WORD_BITS reserves one bit for rounding error
        self.matmul_axes: Any = [(-1, axis), (axis, -1), (axis, -1)]  # the last axis is unused
        # For each state: the slice that selects it, and whether any row gives it probability 0.
        self.state_slices = [
            (*[FULL_SLICE] * axis, slice(state, state + 1)) for state in range(size)
        ]
        self.has_zero = (entries == 0).reshape(-1, size).any(axis=0).tolist()
        self.witness_masks: list[int] = []  # for each state, a bit for each sample that has it

    def sum_out_variable(self, arrays: list[Any], bits: float) -> Any:
        """Return the product of `arrays`, summed over this variable. Entries are ≤ 2 ** `bits`."""
        if len(arrays) == 2:
            product, last = arrays
        elif len(arrays) == 1:
            return np.add.reduce(arrays[0], self.axis, keepdims=True)
        else:
            product, *others, last = sorted(arrays, key=GET_SIZE)
            for entries in others:
                product = np.multiply(product, entries, dtype=object if bits > WORD_BITS else None)
        if bits <= WORD_BITS:
            return np.vecdot(product, last, axis=self.axis, keepdims=True)
        product, last = product.astype(object, copy=False), last.astype(object, copy=False)
        return np.matmul(product, last, axes=self.matmul_axes)  # `vecdot` calls `conjugate`


class CachedEliminationPlan:
    def __init__(self, nodes: dict[str, Node]) -> None:
        self.nodes = nodes
        self.nodes_by_index = {node.mask.bit_length(): node for node in nodes.values()}
        self.bucket_count = 1 + max(self.nodes_by_index)
        for node in nodes.values():
            for member in node.family:
                node.linked_mask |= member.dependent_mask

    @classmethod
    def from_tables(
        cls, tables: Sequence[Factor], sizes: Mapping[str, int]
    ) -> CachedEliminationPlan | None:
        """Build a plan for `tables`, which must be in topological order.

        Return None if `MAX_TABLES` or `MAX_NEIGHBOURS` is exceeded.
        """
        if len(tables) > MAX_TABLES:
            return None
        order = []
        for name, neighbours in iter_min_weight_order([table.scope for table in tables], sizes, ()):
            if len(neighbours) > MAX_NEIGHBOURS:
                return None
            order.append((name, neighbours))
        masks, axes, bit_offset = dict[str, int](), dict[str, int](), 0
        for name, neighbours in reversed(order):
            width = round(2 * math.log2(sizes[name])) or 1
            masks[name], bit_offset = ((1 << width) - 1) << bit_offset, bit_offset + width
            axes[name] = min({*range(len(neighbours) + 1)} - {axes[other] for other in neighbours})
        nodes, dimension_count = dict[str, Node](), 2 + max(axes.values())
        for table in tables:
            parents, name = [nodes[parent] for parent in table.scope[:-1]], table.scope[-1]
            nodes[name] = Node(table, parents, masks[name], axes[name], dimension_count)
        _sample_witnesses(tables, nodes)
        return cls(nodes)

    def compute_weights(self, query_variable: str, evidence: Mapping[str, int]) -> list[int] | None:
        return QueryBuckets(self, query_variable, evidence).compute_weights()


class QueryBuckets:
    """The tables of one query, each in the bucket of its first eliminated variable."""

    def __init__(
        self, plan: CachedEliminationPlan, query_variable: str, evidence: Mapping[str, int]
    ) -> None:
        self.nodes_by_index, self.target = plan.nodes_by_index, plan.nodes[query_variable]
        self.arrays: dict[int, list[Any]] = defaultdict(list)
        self.scopes, self.bits = [0] * plan.bucket_count, [0.0] * plan.bucket_count
        self.hidden_indices: list[int] = []
        ancestor_mask = self.target.ancestor_mask
        observed_mask = zero_entry_mask = 0
        witness_mask = -1
        evidence_slices = {}
        for name, state in evidence.items():
            node = plan.nodes[name]
            evidence_slices[node] = node.state_slices[state]
            observed_mask |= node.mask
            ancestor_mask |= node.ancestor_mask
            witness_mask &= node.witness_masks[state]
            if node.has_zero[state]:
                zero_entry_mask |= node.mask
        # Tables disconnected from the target cancel, unless they make the evidence impossible.
        pending_mask = self.target.mask | (0 if witness_mask else zero_entry_mask)
        self._collect_tables(pending_mask, ancestor_mask, observed_mask, evidence_slices)

    def compute_weights(self) -> list[int] | None:
        """Return the weight of each target state, or None if a new plan would be cheaper.

        Return [] if a constant factor is zero, which makes every weight zero.
        """
        nodes_by_index = self.nodes_by_index
        arrays, scopes, bits = self.arrays, self.scopes, self.bits
        steps, target_path, work, path_index = [], [], 0.0, self.target.mask.bit_length()
        self.hidden_indices.sort(reverse=True)
        for index in self.hidden_indices:
            node, scope = nodes_by_index[index], scopes[index]
            work += bits[index] * (1 << scope.bit_count() // 2)
            scope ^= node.mask
            scopes[next_index := scope.bit_length()] |= scope
            if index == path_index:
                target_path.append(index)
                path_index = next_index
            else:
                bits[next_index] += bits[index]
                steps.append((node, index, next_index))
        accumulated_bits = 0.0
        for index in reversed(target_path):
            work += accumulated_bits * (1 << scopes[index].bit_count() // 2)
            accumulated_bits += bits[index]
        if work > WORK_PER_PLAN + WORK_PER_VARIABLE * len(self.hidden_indices):
            return None
        for node, index, next_index in steps:
            arrays[next_index].append(node.sum_out_variable(arrays[index], bits[index]))
        # Bucket 0 holds the constants.
        return self._eliminate_in_reverse(target_path) if all(arrays[0]) else []

    def _collect_tables(
        self,
        pending_mask: int,
        remaining_mask: int,
        observed_mask: int,
        evidence_slices: Mapping[Node, Any],
    ) -> None:
        """Add the tables in `pending_mask`, and those in `remaining_mask` connected to them."""
        nodes_by_index = self.nodes_by_index
        arrays, scopes, bits = self.arrays, self.scopes, self.bits
        remaining_mask ^= pending_mask
        while pending_mask:
            node = nodes_by_index[index := pending_mask.bit_length()]
            entries, scope, linked_mask = node.entries, node.scope_mask, node.linked_mask
            if scope & observed_mask:
                scope, linked_mask = scope & ~observed_mask, 0
                for member in node.family:
                    if member in evidence_slices:
                        entries = entries[evidence_slices[member]]
                    else:
                        linked_mask |= member.dependent_mask
            if node not in evidence_slices:
                self.hidden_indices.append(index)
            linked_mask &= remaining_mask
            remaining_mask ^= linked_mask
            pending_mask ^= node.mask | linked_mask
            arrays[first := scope.bit_length()].append(entries)
            scopes[first] |= scope
            bits[first] += node.bits

    def _eliminate_in_reverse(self, target_path: list[int]) -> list[int]:
        """Eliminate the buckets of `target_path` in reverse order, so that the target remains."""
        arrays, bits = [], 0.0
        while target_path:
            arrays += self.arrays[index := target_path.pop()]
            bits += self.bits[index]
            kept_mask = self.scopes[target_path[-1]] if target_path else self.target.mask
            eliminated_mask = self.scopes[index] & ~kept_mask
            while eliminated_mask:
                node = self.nodes_by_index[eliminated_mask.bit_length()]
                eliminated_mask ^= node.mask
                parts: tuple[list[Any], list[Any]] = [], []
                for entries in arrays:
                    parts[entries.shape[node.axis] > 1].append(entries)
                arrays, dependent_arrays = parts
                arrays.append(node.sum_out_variable(dependent_arrays, bits))
        weights: list[int] = arrays.pop().ravel().tolist()
        for other_array in arrays:
            weights = list(map(mul, weights, other_array.ravel().tolist(), strict=True))
        return weights


def _sample_witnesses(tables: Sequence[Factor], nodes: Mapping[str, Node]) -> None:
    """Sample possible outcomes. Evidence that matches one has nonzero probability."""
    rng, samples = np.random.default_rng(0), dict[str, Any]()
    for table in tables:
        parents, name = table.scope[:-1], table.scope[-1]
        # Rounding up oversamples rare states and preserves zeros.
        cumulative_weights = np.ceil((get_array(table) / table.scale).astype(float) * 20).cumsum(-1)
        parent_samples = [samples[parent] for parent in parents]
        rows = cumulative_weights[*parent_samples].T.reshape(table.shape[-1], -1)
        samples[name] = (rows <= rng.random(WITNESS_COUNT) * rows[-1]).sum(0)
        flags = np.packbits(samples[name] == np.arange(len(rows))[:, None], axis=1)
        nodes[name].witness_masks = list(map(int.from_bytes, flags))
