"""Working out which session each was forked from."""

from __future__ import annotations

import sqlite3

_SHARING = """
SELECT id, born, last_activity, copied, forked_from, first_mark FROM files
WHERE listed AND (forked_from != '' OR EXISTS (SELECT 1 FROM marks WHERE uuid = first_mark AND file != id))
"""
# The last message that this session shares with an older one, and the oldest session that has it.
_LAST_SHARED = """
SELECT mine.inherited, mine.time, other.session_id, other.born, other.copied
FROM marks AS mine JOIN marks AS theirs USING (uuid) JOIN files AS other ON other.id = theirs.file
WHERE mine.file = :id AND (other.born, other.last_activity, other.id) < (:born, :last_activity, :id)
ORDER BY mine.place DESC, other.born, other.last_activity LIMIT 1
"""


def link_forks(database: sqlite3.Connection) -> None:
    """Sets `parent_id`, and a `family` that keeps siblings together when their parent is gone.

    A marker is trusted for the records that carry it. `--fork-session` adds none and copies its
    parent's, so a later message that is shared with an older session outranks the marker.
    """
    database.execute("BEGIN IMMEDIATE")
    with database:
        database.execute("CREATE INDEX IF NOT EXISTS marks_by_uuid ON marks (uuid)")
        database.execute("UPDATE files SET parent_id = NULL, family = '', linked = 1")
        for file, born, last_activity, copied, marker, first_mark in database.execute(_SHARING).fetchall():
            parent = marker or None
            this = {"id": file, "born": born, "last_activity": last_activity}
            if shared := database.execute(_LAST_SHARED, this).fetchone():
                inherited, time, other, other_born, other_copied = shared
                if not inherited and not (other_copied and time < other_born):
                    parent = other
            family = parent or (first_mark if copied else "")
            database.execute("UPDATE files SET parent_id = ?, family = ? WHERE id = ?", (parent, family, file))
