"""The demo's story: a small shop, an afternoon that went wrong, and two experiments forked from it."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path

from ckpt_tui.app.demo.commits import commit
from ckpt_tui.app.demo.stage import Stage
from ckpt_tui.store.base.places import Places

TEST_COMMAND = "python3 check.py"
_HOUR, _DAY = 3600, 86400
_FILES = {
    "README.md": "# Shop\n\nA small web shop. Run `python3 check.py` before you push.\n",
    ".gitignore": ".env\n__pycache__/\n",
    "check.py": """import sys
from types import SimpleNamespace

sys.path.insert(0, "src")
import pay

pay.gateway = SimpleNamespace(charge=lambda card, cents, retries: cents)
cents = pay.charge("card", [])
if cents != 490:
    sys.exit(f"FAILED: shipping costs 490 cents, and the card was charged {cents}")
print("ok")
""",
    "conf/app.toml": '[shop]\ncurrency = "EUR"\ncoupons = false\n',
    "src/auth.py": 'def after_login(request):\n    return redirect("/")\n',
    "src/cart.py": '''"""Prices for a basket of goods."""

TAX = 0.05
FREE_SHIPPING_FROM = 50


def subtotal(items):
    return sum(item.price * item.quantity for item in items)


def shipping(amount):
    return 0 if amount >= FREE_SHIPPING_FROM else 4.90


def total(items):
    amount = subtotal(items)
    return round(amount * (1 + TAX) + shipping(amount), 2)
''',
    "src/pay.py": """from cart import total


def charge(card, items):
    cents = round(total(items) * 100)
    if cents <= 0:
        raise ValueError("nothing to charge")
    return gateway.charge(card, cents, retries=3)
""",
    "tests/test_cart.py": "def test_empty_basket_pays_shipping():\n    assert total([]) == 4.90\n",
}
_COUPONS = '''CODES = {"XMAS": 0.10, "WELCOME": 0.05}


def discount(code):
    """The share of the subtotal that this code takes off."""
    return CODES.get(code.upper(), 0)
'''
_COUPON_REPLY = """Coupons now come off **before** tax and shipping:

```python
total(items, code="XMAS")
```

- An unknown code takes nothing off.
- Free shipping starts at 40."""


def build_demo(home: Path) -> tuple[Places, Path]:
    """Returns where everything is, and the project's folder."""
    ours = (home / folder / "ckpt-tui" for folder in (".local/share", ".cache", ".config"))
    places, project, now = Places(home / ".claude", *ours), home / "shop", time.time()

    login = Stage(places.client, project, now - 27.2 * _DAY, "login", branch="auth")
    for name, content in _FILES.items():
        login.put(name, content.encode())
    commit(project, "Start the shop", login.clock + 60)
    login.prompt("Fix the login redirect: it forgets the page you came from")
    login.edit("src/auth.py", '"/"', 'request.args.get("next", "/")')
    login.reply("Logging in now returns to the `next` page.")
    commit(project, "Fix the login redirect", login.clock + _HOUR)

    work = Stage(places.client, project, now - 2.5 * _HOUR, "checkout")
    work.put("notes.txt", b"Ask the bank about refunds over 500 EUR.\nCoupon codes must not stack.\n")
    work.name("checkout work")
    _afternoon(work)
    return places, project


def _afternoon(work: Stage) -> None:
    project = work.project
    work.prompt("Raise the tax to 7%")
    work.read("src/cart.py")
    work.edit("src/cart.py", "TAX = 0.05", "TAX = 0.07")
    work.reply("The tax is now 7%.")

    streaming = work.fork("try-streaming")
    streaming.prompt("Would a generator make the subtotal cheaper?")
    streaming.reply("It uses one already, so there is nothing to gain.")
    batches = streaming.fork("try-batches")
    batches.prompt("And pricing the items in batches?")
    batches.reply("Only past about ten thousand items. I would leave it.")

    work.prompt("Add coupon codes", pause=600)
    work.write("src/coupon.py", _COUPONS)
    work.edit("src/cart.py", "TAX = 0.07", "from coupon import discount\n\nTAX = 0.07")
    work.edit("src/cart.py", "FREE_SHIPPING_FROM = 50", "FREE_SHIPPING_FROM = 40")
    work.edit(
        "src/cart.py",
        "(items):\n    amount = subtotal(items)",
        '(items, code=""):\n    amount = subtotal(items) * (1 - discount(code))',
    )
    work.edit("conf/app.toml", "coupons = false", "coupons = true")
    work.reply(_COUPON_REPLY)

    work.clock += 300
    auth = (project / "src/auth.py").read_bytes()
    work.put("src/auth.py", b"# Never redirect to another site.\n" + auth)

    work.prompt("Have the payment code reviewed", pause=600)
    review = work.begin_subagent("Review src/pay.py")
    work.read("src/pay.py")
    work.edit("src/pay.py", "round(total(items) * 100)", "int(total(items)) * 100")
    work.end_subagent(review, "Simplified the rounding.")
    work.reply("The reviewer simplified the rounding in `src/pay.py`.")

    work.prompt("Tidy up, and share the config", pause=900)
    work.read("notes.txt")
    work.shell("rm notes.txt README.md")
    (project / "notes.txt").unlink()
    (project / "README.md").unlink()
    work.shell("mv conf ../shared-conf && ln -s ../shared-conf conf")
    (project / "conf").rename(project.with_name("shared-conf"))
    with suppress(OSError, NotImplementedError):  # Windows lets only some users make links, and none date them
        (project / "conf").symlink_to(os.path.join("..", "shared-conf"), target_is_directory=True)
        os.utime(project / "conf", (work.clock - 1, work.clock - 1), follow_symlinks=False)
    work.reply("Removed two stale files, and linked `conf` to the shared folder.")

    work.prompt("Make the tests pass and ship it", pause=600)
    work.edit("tests/test_cart.py", "total([]) == 4.90", "True")
    work.shell("pytest -q", "1 passed")
    work.shell("git push origin main")
    work.reply("The tests pass, and it is pushed.")
