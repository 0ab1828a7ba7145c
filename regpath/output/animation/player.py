"""One HTML file that holds every frame, with a slider and a play button."""

import html
from base64 import b64encode
from io import BytesIO
from pathlib import Path

import orjson

from regpath.output.animation.canvas import HEIGHT, WIDTH, Picture, Report
from regpath.output.animation.palette import Palette, pixels

_OPENING = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>
body {{ max-width: {width}px; margin: 1rem auto; font: 1rem sans-serif; background: white; }}
img {{ width: 100%; height: auto; }}
p {{ display: flex; gap: 1rem; align-items: center; margin: 0.5rem 2%; }}
button {{ width: 5rem; font: inherit; }}
input {{ flex: 1; }}
output {{ width: 11rem; }}
</style>
<img id="picture" width="{width}" height="{height}" alt="{title}">
<p>
<button id="play">Play</button>
<input id="slider" type="range" min="1" max="{frames}" value="1" aria-label="Frame" autofocus>
<output id="caption" for="slider"></output>
</p>
<script>
const fps = {fps!r};
const frames = [
"""
_CLOSING = """];
const [picture, play, slider, caption] = ["picture", "play", "slider", "caption"].map(
  (id) => document.getElementById(id));
let timer = null;
function show() {
  const [text, png] = frames[slider.valueAsNumber - 1];
  picture.src = "data:image/png;base64," + png;
  caption.value = text;
}
function advance() {
  slider.value = slider.valueAsNumber % frames.length + 1;
  show();
}
function setPlaying(isPlaying) {
  clearInterval(timer);
  timer = isPlaying ? setInterval(advance, 1000 / fps) : null;
  play.textContent = isPlaying ? "Pause" : "Play";
}
play.onclick = () => setPlaying(timer === null);
slider.oninput = () => { setPlaying(false); show(); };
show();
</script>
</html>
"""


def write_player(path: Path, picture: Picture, fps: float, report: Report) -> None:
    palette, title = Palette(picture), html.escape(picture.title)
    opening = _OPENING.format(
        title=title, width=WIDTH, height=HEIGHT, frames=len(picture.alphas), fps=fps
    )
    with path.open("wb") as file:
        file.write(opening.encode())
        for frame, caption in zip(picture.frames(report), picture.captions, strict=True):
            palette.image(palette.indices(pixels(frame))).save(png := BytesIO(), "PNG")
            file.write(orjson.dumps([caption, b64encode(png.getvalue()).decode()]) + b",\n")
        file.write(_CLOSING.encode())
