"""The shape of a conversation: its tree of records, without their contents."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import dropwhile

from ckpt_tui.store.agents.claude.lines import Transcript
from ckpt_tui.store.agents.claude.records import Kind, Preserved
from ckpt_tui.store.base.errors import Problem


@dataclass(slots=True, eq=False)
class Node:
    """`previous` is the record before it in the file, which stands in for a parent that is lost."""

    uuid: str
    kind: Kind
    spot: int
    parent_id: str
    previous: Node | None
    reply_id: str = ""


class Outline:
    def __init__(
        self, transcript: str, *, of_agent: bool = False, progress: Callable[[float], object] = lambda share: None
    ) -> None:
        self.transcript = transcript
        self.nodes: dict[str, Node] = {}
        self.snapshots: list[tuple[str, int]] = []
        self._preserved: dict[Node, Preserved] = {}
        self._replies: dict[str, list[Node]] = defaultdict(list)
        self._results: dict[Node, list[Node]] = defaultdict(list)
        self.leaf: Node | None = None
        callers: dict[str, Node] = {}
        reader, size = Transcript(transcript), os.path.getsize(transcript)
        for record in reader:
            progress(reader.offset / max(size, reader.offset))
            if record.kind is Kind.SNAPSHOT:
                self.snapshots.append((record.snapshot.message_id, record.spot))
            if not record.uuid or record.uuid in self.nodes or (record.sidechain and not of_agent):
                continue
            # The parent's own string is used, which spares a copy of each uuid.
            parent_id = self.leaf.uuid if self.leaf and self.leaf.uuid == record.parent else record.parent
            node = self.leaf = Node(record.uuid, record.kind, record.spot, parent_id, self.leaf)
            self.nodes[node.uuid] = node
            if record.kind is Kind.BOUNDARY:
                self._preserved[node] = record.preserved
            elif record.kind is Kind.REPLY and (uses := record.tool_uses):
                node.reply_id = record.reply_id or node.uuid
                self._replies[node.reply_id].append(node)
                callers |= dict.fromkeys((use.id for use in uses), node)
            elif record.kind is Kind.RESULT:
                for caller in {callers.pop(result.use_id, None) for result in record.tool_results}:
                    if caller:
                        self._results[caller].append(node)

    def node(self, uuid: str) -> Node:
        if uuid not in self.nodes:
            raise Problem("That prompt is no longer in the transcript.")
        return self.nodes[uuid]

    def parent(self, node: Node) -> Node | None:
        """Always earlier in the file, so no walk can loop."""
        if not node.parent_id or node.kind is Kind.BOUNDARY:
            return None
        parent = self.nodes.get(node.parent_id)
        return parent if parent and parent.spot < node.spot else node.previous

    def _ancestry(self, node: Node | None, *, through_compactions: bool = False) -> list[Node]:
        chain = []
        while node:
            chain.append(node)
            node = node.previous if through_compactions and node.kind is Kind.BOUNDARY else self.parent(node)
        return chain[::-1]

    def context(self, last: Node | None) -> list[Node]:
        """What the client would send if the session ended at `last`: nothing abandoned, nothing compacted away."""
        chain = self._ancestry(last)
        if chain and (preserved := self._preserved.get(chain[0])):
            kept = [self.nodes[uuid] for uuid in preserved.uuids if uuid in self.nodes]
            tail = self.nodes.get(preserved.tail)
            if not kept and tail and tail.spot < chain[0].spot:
                kept = list(dropwhile(lambda node: node.uuid != preserved.head, self.context(tail)))
            after = next((n for n, node in enumerate(chain) if node.uuid == preserved.anchor), 0) + 1
            present = set(chain)
            chain[after:after] = [node for node in kept if node not in present and node.kind is not Kind.BOUNDARY]
        return self._with_parallel_calls(chain)

    def history(self, last: Node | None) -> list[Node]:
        """All that was said on the way to `last`, including what compactions have replaced."""
        return self._with_parallel_calls(self._ancestry(last, through_compactions=True))

    def end_of_branch(self, start: Node) -> Node:
        """The latest record that descends from `start`."""
        below = {start}
        for node in self.nodes.values():
            if (node.previous if node.kind is Kind.BOUNDARY else self.parent(node)) in below:
                below.add(node)
        return max(below, key=lambda node: node.spot)

    def _with_parallel_calls(self, chain: list[Node]) -> list[Node]:
        """The other calls of a reply, and their results, hang beside the chain. They go in after its last call."""
        present = set(chain)
        last_calls = {node.reply_id: node for node in chain if node.reply_id}
        whole = []
        for node in chain:
            whole.append(node)
            if last_calls.get(node.reply_id) is node:
                calls = self._replies[node.reply_id]
                beside = [other for call in calls for other in (call, *self._results[call]) if other not in present]
                whole += sorted(set(beside), key=lambda other: other.spot)
        return whole
