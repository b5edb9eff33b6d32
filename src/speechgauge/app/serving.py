"""Starting an app: from the command, or in a Space."""

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from speechgauge.app import limits
from speechgauge.app.demo_models import SPACE_ITEMS, SPACE_OPTIONS
from speechgauge.core.errors import OptionError, needs
from speechgauge.core.options import Options, integer
from speechgauge.metrics.registry import list_metrics, parse_options, scorer_class

OVERVIEW = "overview"

_FONTS = ["system-ui", "Noto Sans", "Noto Sans CJK SC", "sans-serif"]
# A browser calls every .webm file a video, even its own recordings, and Gradio then refuses it.
_WEBM_AS_AUDIO = """<script>
Object.defineProperty(File.prototype, "type", {
  configurable: true,
  get() { return Reflect.get(Blob.prototype, "type", this).replace("video/webm", "audio/webm"); },
});
</script>"""
# Gradio turns these files away itself, with a list of MIME types or a number of bytes.
_PLAIN_REFUSALS = """<script>
new MutationObserver(() => {
  for (const toast of document.querySelectorAll("[data-testid=toast-text]")) {
    const name = toast.textContent.match(/^Invalid file types?: (.*)\\. Only audio/s)?.[1];
    if (name) toast.textContent = `${name} is not audio. Upload a clip, such as a wav or mp3 file.`;
    if (/^File.* exceed.* maximum allowed size/.test(toast.textContent))
      toast.textContent = "That file is over this demo's LIMIT MB. Upload a smaller one.";
  }
}).observe(document.documentElement, { childList: true, subtree: true });
</script>""".replace("LIMIT", str(limits.UPLOAD_BYTES >> 20))


def pages_of(
    names: Sequence[str],
    options: Options,
    clips: Path,
    org: str | None = None,
    model_items: int = limits.ITEMS,
) -> dict[str, Callable[[], None]]:
    """With no ``names``, the overview and every module."""
    names = names or [OVERVIEW, *list_metrics()]
    scorers = {name: scorer_class(name) for name in names if name != OVERVIEW}
    with needs("app", "gradio"):
        from speechgauge.app.module_page import ModulePage
        from speechgauge.app.overview_page import OverviewPage

    return {
        name: ModulePage(scorers[name], options, clips, org, model_items).draw
        if name in scorers
        else OverviewPage([*map(scorer_class, list_metrics())], options, clips, model_items).draw
        for name in names
    }


def build_app(title: str, pages: Mapping[str, Callable[[], None]]) -> Any:
    """Each page draws itself when it is called. Several become tabs."""
    with needs("app", "gradio"):
        import gradio as gr

    sweep = (limits.KEPT_SECONDS // 6, limits.KEPT_SECONDS)
    with gr.Blocks(title=title, analytics_enabled=False, delete_cache=sweep) as app:
        if len(pages) == 1:
            next(iter(pages.values()))()
        else:
            with gr.Tabs():
                for name, draw in pages.items():
                    with gr.Tab(name):
                        draw()
    return app.queue(max_size=limits.WAITING_REQUESTS)


def launch(app: Any, host: str | None, port: int | None, **settings: Any) -> str:
    """Returns the address at once. With no ``host``, Gradio's is used: loopback, or a Space's.

    ``settings`` are Gradio's, for a page that is no demo.
    """
    import gradio as gr

    from speechgauge.app.views import CSS

    # The visitor's own fonts, so that the page asks nothing of another server.
    theme = gr.themes.Default(primary_hue="blue", font=_FONTS, font_mono=["monospace"])
    _, address, _ = app.launch(
        server_name=host,
        server_port=port,
        share=False,
        quiet=True,
        prevent_thread_lock=True,
        max_file_size=limits.UPLOAD_BYTES,
        enable_monitoring=False,
        ssr_mode=False,
        footer_links=[],
        theme=theme,
        **(settings or {"css": CSS, "head": _WEBM_AS_AUDIO + _PLAIN_REFUSALS}),
    )
    return str(address)


def serve(app: Any, host: str | None, port: int | None, **settings: Any) -> None:
    """Until the process is interrupted."""
    try:
        address = launch(app, host, port, **settings)
    except OSError:
        raise OptionError(
            f"Cannot listen on {host or 'this host'}, port {port or 7860}. Choose another port."
        ) from None
    sys.stderr.write(f"Serving {app.title} at {address} until Ctrl-C.\n")
    app.block_thread()


def serve_space(name: str, org: str, clips: Path) -> None:
    serve(space_app(name, org, clips), None, None)


def space_app(name: str, org: str, clips: Path) -> Any:
    """A module's demo or, for the overview, every page."""
    options = {**SPACE_OPTIONS, **_options_of_space()}
    names, title = ([], "speechgauge") if name == OVERVIEW else ([name], name)
    return build_app(title, pages_of(names, options, clips, org, _items_of_space()))


def _items_of_space() -> int:
    given = os.environ.get("SPEECHGAUGE_APP_ITEMS") or SPACE_ITEMS
    try:
        return integer(1, limits.ITEMS)(given)
    except ValueError as error:
        raise OptionError(f"SPEECHGAUGE_APP_ITEMS {error}, not {given!r}.") from None


def _options_of_space() -> dict[str, Any]:
    try:
        return parse_options(dict(json.loads(os.environ.get("SPEECHGAUGE_APP_OPTIONS") or "{}")))
    except OptionError:
        raise
    except (ValueError, TypeError):
        raise OptionError(
            'SPEECHGAUGE_APP_OPTIONS must be a JSON object, such as {"asr_model": "ORG/NAME"}.'
        ) from None
