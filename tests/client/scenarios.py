"""The recorded scenarios. `tests/client/record VERSION [NAME...]` plays them again."""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path

from tests.client.lab import Headless, Interactive
from tests.client.recorder import Story, record

SHOP = (
    r"mkdir src; printf 'TAX = 5\nFREE_FROM = 50\n' > src/cart.py;"
    r" printf 'def pay():\n    return 1\n' > src/pay.py;"
    r"printf '# Shop\n' > README.md"
)


def basic(s: Story) -> None:
    """Edits and new files; one file is first touched late; one prompt changes nothing."""
    s.commit(SHOP)
    c = Headless(s.lab)
    s.say(c, "Raise the tax", *s.edit("src/cart.py", "TAX = 5", "TAX = 7"))
    s.say(c, "Add coupons", s.write("src/promo/coupon.py", "CODES = []\n"), *s.edit("src/cart.py", "50", "40"))
    s.say(c, "Explain the cart", s.read("src/cart.py"))
    s.say(
        c,
        "Fix payment",
        *s.edit("src/pay.py", "1", "2"),
        *s.edit("src/pay.py", "2", "3"),
        *s.edit("src/promo/coupon.py", "[]", "['XMAS']"),
    )
    c.close()


def exact_bytes(s: Story) -> None:
    """CRLF, BOM, Latin-1, UTF-16, modes, odd names, a notebook, and a file outside the project."""
    cell = {
        "cell_type": "code",
        "id": "c1",
        "metadata": {},
        "source": ["x = 1"],
        "outputs": [],
        "execution_count": None,
    }
    notebook = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})
    s.commit(
        r"(echo old; seq 20000) > long.txt; printf 'a\r\nold\r\n' > dos.txt;"
        r" printf '\xef\xbb\xbfold' > bom.txt; printf 'caf\xe9 old\n' > latin1.txt;"
        r"printf '\xff\xfeo\0l\0d\0' > utf16.txt; printf 'echo old\n' > run.sh; chmod 755 run.sh; : > empty.txt;"
        r"echo old > secret.env; chmod 600 secret.env; mkdir 'pages'; echo old > 'pages/[id] 価格.tsx';"
        f"echo old > ../outside.txt; echo '{notebook}' > sums.ipynb"
    )
    c = Headless(s.lab)
    names = [
        "dos.txt",
        "bom.txt",
        "latin1.txt",
        "utf16.txt",
        "run.sh",
        "secret.env",
        "pages/[id] 価格.tsx",
        "../outside.txt",
        "long.txt",
    ]
    s.say(
        c,
        "Make it [bold]new[/] 🎄",
        *[call for name in names for call in s.edit(name, "old", "new")],
        s.read("empty.txt"),
        s.write("empty.txt", "full\n"),
    )
    s.say(
        c,
        "Make it newer",
        *[call for name in names for call in s.edit(name, "new", "newer")],
        s.read("sums.ipynb"),
        ("NotebookEdit", {"notebook_path": s.absolute("sums.ipynb"), "cell_id": "c1", "new_source": "x = 2"}),
    )
    c.close()


def shell(s: Story) -> None:
    """Bash removes, moves and generates files, some tracked and some not; then it pushes."""
    s.commit(
        SHOP + "; echo .env > .gitignore; git init -q --bare ../.cache/origin; git remote add origin ../.cache/origin"
    )
    s.lab.sh("echo KEY=1 > .env; echo 'never committed' > notes.txt")
    c = Headless(s.lab)
    s.say(c, "Rename the cart", *s.edit("src/cart.py", "5\n", "6\n"), s.bash("mv src/cart.py src/basket.py"))
    s.say(c, "Tidy up", s.read("notes.txt"), s.bash("rm notes.txt README.md .env"))
    s.say(c, "Format then fix", s.bash("sed -i 's/    /  /' src/pay.py"), *s.edit("src/pay.py", "1", "2"))
    s.say(
        c,
        "Ship it",
        s.bash("echo built > bundle.js"),
        s.bash("git add src && git commit -qm Ship && git push -q origin main"),
    )
    c.close()


def shell_diffs(s: Story) -> None:
    """The shell scenario with `bashEditDiffEnabled`, so Bash results carry hunks."""
    diffs_on(s)
    shell(s)


def links(s: Story) -> None:
    """Tracked paths that later become a symlink, a hard link, or sit under a linked folder."""
    s.commit(
        "mkdir conf ../vault; for f in plain soft hard conf/app; do echo old > $f.txt; done;"
        "echo precious > ../vault/soft.txt; echo precious > ../vault/app.txt"
    )
    c = Headless(s.lab)
    s.say(
        c,
        "Update all four",
        *[call for f in ("plain", "soft", "hard", "conf/app") for call in s.edit(f"{f}.txt", "old", "new")],
    )
    s.say(
        c,
        "Share them",
        s.bash("ln -sf ../vault/soft.txt soft.txt; ln hard.txt ../vault/hard.txt; rm -r conf; ln -s ../vault conf"),
    )
    c.close()


def subagent(s: Story) -> None:
    """A subagent edits a tracked file and an untracked one, and creates a third."""
    s.commit(SHOP)
    c = Headless(s.lab)
    s.say(c, "Raise the tax", *s.edit("src/cart.py", "TAX = 5", "TAX = 7"))
    calls = [*s.edit("src/cart.py", "50", "60"), *s.edit("src/pay.py", "1", "9"), s.write("REVIEW.md", "Fine.\n")]
    s.say(c, "Have it reviewed", s.subagent("Review and fix the shop", calls))
    s.say(c, "Update the readme", *s.edit("README.md", "Shop", "The shop"))
    c.close()


def concurrent(s: Story) -> None:
    """Two sessions share a file, and a person edits another by hand afterwards."""
    s.commit(SHOP)
    one, two = Headless(s.lab), Headless(s.lab)
    s.say(
        one,
        "Raise the tax",
        *s.edit("src/cart.py", "TAX = 5", "TAX = 7"),
        *s.edit("src/pay.py", "1", "2"),
        *s.edit("README.md", "Shop", "The shop"),
    )
    s.say(two, "Lower free shipping", *s.edit("src/cart.py", "50", "30"))
    one.close()
    two.close()
    s.lab.sh("echo '# an afternoon of work' >> src/pay.py")


def resumed(s: Story) -> None:
    """The shell changes folder mid-session; the session is resumed, then forked from the command line."""
    s.commit(SHOP + "; echo '# Sources' > src/README.md")
    c = Headless(s.lab)
    root = s.say(c, "Work in src", s.bash("cd src"), *s.edit("src/README.md", "Sources", "Code"))
    s.say(c, "Now the top readme", *s.edit("README.md", "Shop", "The shop"))
    c.close()
    c = Headless(s.lab, "--resume", root)
    s.say(c, "Next day: raise the tax", *s.edit("src/cart.py", "TAX = 5", "TAX = 7"))
    c.close()
    c = Headless(s.lab, "--resume", root, "--fork-session")
    s.parents[s.say(c, "Try another rate", *s.edit("src/cart.py", "TAX = 7", "TAX = 9"))] = root
    c.close()


def no_backups(s: Story) -> None:
    """A `claude -p` run with its default of no checkpointing: only the transcript remains."""
    with s.checkpointing_off():
        basic(s)


def no_backups_bytes(s: Story) -> None:
    """The exact-bytes scenario with no checkpointing: the transcript's copies are not always exact."""
    with s.checkpointing_off():
        exact_bytes(s)


def marathon(s: Story) -> None:
    """130 prompts: the early ones fall out of the 100-checkpoint window."""
    s.commit("for i in 0 1 2; do echo 'step start' > part$i.txt; done")
    c = Headless(s.lab)
    last = ["start"] * 3
    for n in range(130):
        s.say(c, f"Step {n}", *s.edit(f"part{n % 3}.txt", f"step {last[n % 3]}", f"step {n}"))
        last[n % 3] = str(n)
    c.close()


def branches(s: Story) -> None:
    """In the full-screen client: /rename, /rewind of code and conversation, /branch twice, /clear."""
    s.commit(SHOP)
    c = Interactive(s.lab)
    root = s.say(c, "Raise the tax", *s.edit("src/cart.py", "TAX = 5", "TAX = 7"))
    c.say("/rename checkout work")
    s.say(c, "Add coupons", s.write("src/coupon.py", "CODES = []\n"))
    s.say(c, "Break payment", *s.edit("src/pay.py", "1", "1/0"))
    c.say("/rewind")
    c.keys("Up", "Up", "Enter", "Enter", "C-e", "C-u")
    s.say(c, "Add vouchers instead", s.write("src/voucher.py", "VOUCHERS = {}\n"))
    c.say("/branch try-streaming")
    child = s.say(c, "Stream the cart", *s.edit("src/cart.py", "50", "45"))
    c.say("/branch try-batches")
    s.parents |= {child: root, s.say(c, "Batch the cart", *s.edit("src/cart.py", "45", "44")): child}
    c.say("/clear")
    s.say(c, "Write a changelog", s.write("CHANGES.md", "Tax is 7.\n"))
    c.close()


def compacted(s: Story) -> None:
    """In the full-screen client: /compact, Summarize from here, Summarize up to here."""
    s.commit(SHOP)
    c = Interactive(s.lab)
    s.say(c, "Raise the tax", *s.edit("src/cart.py", "TAX = 5", "TAX = 7"))
    s.say(c, "Add coupons", s.write("src/coupon.py", "CODES = []\n"))
    c.say("/compact")
    s.say(c, "Fix payment", *s.edit("src/pay.py", "1", "2"))
    s.say(c, "Chase a detour", *s.edit("src/pay.py", "2", "3"))
    c.say("/rewind")
    c.keys("Up", "Enter", "Down", "Down", "Down", "Enter")
    c.settle(2)
    c.keys("C-u")
    s.say(c, "Update the readme", *s.edit("README.md", "Shop", "The shop"))
    c.say("/rewind")
    c.keys("Up", "Enter", "Down", "Down", "Down", "Down", "Enter")
    c.settle(2)
    s.say(c, "Lower free shipping", *s.edit("src/cart.py", "50", "30"))
    c.close()


def diffs_on(s):
    settings = s.lab.config / "settings.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"bashEditDiffEnabled": True}))


def awkward_edits(s):
    """With no backups: mixed line ends, tabs, deletions, replace-all, curly quotes, and overwrites."""
    s.commit(
        r"printf 'a\r\nold\nb\r\n' > mixed.txt; printf 'a\nold\nb\r\nc\n' > mostly_lf.txt;"
        r" printf 'a\r\nold\r\n' > dos.txt; printf '\xef\xbb\xbfold\n' > bom.txt;"
        r"printf 'a\r\nold\r\n' > dos2.txt; printf 'one\ngone\nthree\n' > cut.txt;"
        r" printf 'x y x y\n' > all.txt; printf 'say “old” now\n' > curly.txt; printf 'old\n' > dollar.txt;"
        r" printf 'a\nold\n' > unix.txt;"
        r"(printf '\tif old:\n\t\tgone\n\t\tpass\n'; seq 20000) > big.txt; seq 20000 > big_over.txt;"
        r" printf '\xff\xfeo\0l\0d\0' > utf16.txt"
    )
    with s.checkpointing_off():
        c = Headless(s.lab)

        def peek(path):
            return "Read", {"file_path": s.absolute(path), "limit": 5}

        s.say(
            c,
            "Edit them",
            *s.edit("mixed.txt", "old", "new"),
            *s.edit("mostly_lf.txt", "old", "new"),
            *s.edit("cut.txt", "gone", ""),
            s.read("all.txt"),
            ("Edit", {"file_path": s.absolute("all.txt"), "old_string": "x", "new_string": "y", "replace_all": True}),
            *s.edit("curly.txt", '"old"', '"new"'),
            *s.edit("dollar.txt", "old", "$& $$ new  \nx"),
            peek("big.txt"),
            s.edit("big.txt", "\t\tgone", "")[1],
            s.edit("fresh.txt", "", "made by edit\n")[1],
            s.read("missing.txt"),
            *s.edit("cut.txt", "absent", "x"),
            *s.edit("dos2.txt", "old", "mid"),
        )
        s.say(
            c,
            "Overwrite them",
            s.read("dos.txt"),
            s.write("dos.txt", "b\nnew\n"),
            s.read("bom.txt"),
            s.write("bom.txt", "new\n"),
            peek("big_over.txt"),
            s.write("big_over.txt", "small\n"),
            s.read("utf16.txt"),
            s.write("utf16.txt", "new"),
            s.write("dos2.txt", "x\ny\n"),
            s.read("unix.txt"),
            s.write("unix.txt", "b\nnew  \n"),
            s.write("crlf_new.txt", "a\r\nb\r\n"),
        )
        c.close()


def awkward_shell(s):
    """Shell diffs of CRLF, tabs, binary, Latin-1, long and executable files, links, and a failed command."""
    diffs_on(s)
    s.commit(
        r"printf 'a\r\nold\r\n' > dos.txt; printf 'a\r\nb\r\n' > dos_gone.txt; printf '\told' > tab.txt;"
        r" printf 'a\0old' > bin.dat; printf 'caf\xe9 old\n' > latin1.txt; seq 3000 > long.txt;"
        r"echo hi > run.sh; chmod 755 run.sh; ln -s run.sh link; : > empty.txt; echo old > fail.txt;"
        r" for i in $(seq 12); do echo old > m$i.txt; done; printf '%05000d\n' 1 > wide.txt;"
        r" printf '\xef\xbb\xbfold\n' > bom.txt; echo .env > .gitignore; echo old > mode.txt"
    )
    s.lab.sh("echo K=1 > .env")
    c = Headless(s.lab)
    s.say(
        c,
        "Rewrite",
        s.bash("sed -i s/old/new/ dos.txt tab.txt bin.dat latin1.txt"),
        s.bash("sed -i s/old/new/ bom.txt; chmod +x mode.txt"),
    )
    s.say(c, "Remove", s.bash("rm long.txt"), s.bash("rm run.sh link empty.txt dos_gone.txt"), s.bash("rm wide.txt"))
    s.say(c, "Fail", s.bash("echo new > fail.txt; exit 3"))
    s.say(
        c,
        "Many",
        s.bash("sed -i s/old/new/ m?.txt m1?.txt"),
        s.bash("ls"),
        s.bash("echo > .gitignore"),
        s.bash("touch made.txt; ln -s made.txt made_link"),
    )
    c.close()


def agents(s):
    """A background subagent, a nested one, a forked skill, and parallel tool calls."""
    s.commit(SHOP + r"; for f in bg nested skill over p1 p2; do printf 'top\n\told\n' > $f.txt; done")
    skill = s.lab.config / "skills/polish/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: polish\ndescription: Polish\ncontext: fork\n---\nPolish the shop\n")
    c = Headless(s.lab)
    a, b = s.edit("p1.txt", "old", "new"), s.edit("p2.txt", "old", "new")
    s.say(c, "Both at once", [a[0], b[0]], [a[1], b[1]])
    inner = s.subagent(
        "Inner task",
        [
            *s.edit("nested.txt", "old", "new"),
            s.read("over.txt"),
            s.write("over.txt", "fresh\n"),
            s.bash("echo x > agent_shell.txt"),
        ],
    )
    s.say(c, "Nest it", s.subagent("Outer task", [inner]))
    s.lab.api.script["Polish the shop"] = s.edit("skill.txt", "old", "new")
    c.linger = 3
    s.say(c, "Use the skill", ("Skill", {"skill": "polish"}))
    c.close()
    c = Headless(s.lab, "--resume", c.session_id)
    c.linger = 3
    name, args = s.subagent("Background task", [s.bash("sleep 1"), *s.edit("bg.txt", "old", "new")])
    s.say(c, "In the background", (name, args | {"run_in_background": True}))
    c.close()
    c = Headless(s.lab, "--resume", c.session_id)
    s.say(c, "Raise the tax", *s.edit("src/cart.py", "TAX = 5", "TAX = 7"))
    c.close()


def typed(s):
    """In the full-screen client: /add-dir, a skill, a shell escape, and a move into a worktree."""
    s.commit(SHOP + "; mkdir ../lib; echo old > ../lib/x.txt")
    plain = s.lab.config / "skills/tidy/SKILL.md"
    plain.parent.mkdir(parents=True)
    plain.write_text("---\nname: tidy\ndescription: Tidy\n---\nTidy the shop\n")
    c = Interactive(s.lab)
    c.say("/add-dir ../lib")
    c.keys("Enter")
    s.say(c, "Raise the tax", *s.edit("src/cart.py", "TAX = 5", "TAX = 7"))
    s.lab.api.script["Tidy the shop"] = s.edit("README.md", "Shop", "The shop")
    c.say("/tidy")
    c.say("!echo hi > typed.txt")
    s.lab.api.script["Wait a bit"] = [s.bash("sleep 3"), *s.edit("src/pay.py", "1", "2")]
    c._tmux("send-keys", "-l", "Wait a bit")
    time.sleep(0.5)
    c._tmux("send-keys", "Enter")
    time.sleep(1)
    c.say("Also be careful")
    c.settle(3)
    s.say(
        c, "Move over", ("EnterWorktree", {"name": "side"}), *s.edit(".claude/worktrees/side/src/cart.py", "50", "40")
    )
    s.say(c, "Again", *s.edit(".claude/worktrees/side/src/cart.py", "40", "30"), *s.edit("../lib/x.txt", "old", "new"))
    c.close()


ALL = [
    basic,
    exact_bytes,
    shell,
    shell_diffs,
    links,
    subagent,
    concurrent,
    resumed,
    no_backups,
    no_backups_bytes,
    marathon,
    branches,
    compacted,
    awkward_edits,
    awkward_shell,
    agents,
    typed,
]

if __name__ == "__main__":
    version, *names = sys.argv[1:]
    for scenario in ALL:
        if not names or scenario.__name__ in names:
            record(scenario, version, Path(__file__).parents[1] / "fixtures/recordings")
            print("recorded", scenario.__name__, version, flush=True)
