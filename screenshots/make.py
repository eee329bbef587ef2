"""python3 .ci/dev.py python -m screenshots.make: draws the pictures in this folder from the demo."""

import asyncio
import re
from pathlib import Path

from tests.driving import User
from tests.scenes import scene

PICTURES = {"picker": (120, 20), "rewind": (132, 30), "menu": (100, 26), "result": (132, 26), "review": (120, 28)}
PICTURES |= {"project": (160, 22), "blame": (100, 26), "help_me": (100, 22)}
# Each frame's keys, and its caption.
FILM = [
    ("", "Claude Code broke something. Enter opens its session"),
    ("enter up d", "Prompt 4 did this: it deleted README.md, and more"),
    ("up up d", "Go back to before prompt 2: each file's diff, and what can't go back"),
    ("enter", "Enter: code, conversation or both"),
    ("3", "Nothing is written until you press y"),
    ("y", "Restored, with every skipped file and its reason"),
    ("u y", "And u takes the restore itself back"),
]
SECONDS_A_FRAME = 3.5


def save(name, svg):
    Path(__file__).with_name(f"{name}.svg").write_text(svg, encoding="utf-8")


async def draw(name, size):
    with scene(name) as (app, play):
        async with app.run_test(size=size) as pilot:
            await play(pilot)
            save(name, app.export_screenshot(simplify=True))


async def film():
    frames = []
    with scene("picker") as (app, _):
        async with app.run_test(size=(120, 28), notifications=True) as pilot:
            await (user := User(pilot)).settle()
            for keys, caption in FILM:
                await user.press(keys)
                frames.append(app.export_screenshot(title=caption, simplify=True))
    # The first frame lies under the others, for a viewer that shows no animation.
    style = f"""@keyframes turn {{ 0% {{ opacity: 1 }} {100 / len(frames):.3f}%, 100% {{ opacity: 0 }} }}
        .frame {{ opacity: 0; animation: turn {SECONDS_A_FRAME * len(frames)}s step-end infinite }}"""
    later = (
        f'<g class="frame" style="animation-delay: {n * SECONDS_A_FRAME}s">{frames[n]}</g>'
        for n in range(1, len(frames))
    )
    box = re.search(r'viewBox="[^"]*"', frames[0])[0]
    save(
        "film", f'<svg xmlns="http://www.w3.org/2000/svg" {box}><style>{style}</style>{frames[0]}{"".join(later)}</svg>'
    )


for name, size in PICTURES.items():
    asyncio.run(draw(name, size))
asyncio.run(film())
