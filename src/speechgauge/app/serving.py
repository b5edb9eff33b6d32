"""Starting an app: from the command, or in a Space."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from speechgauge.app import limits
from speechgauge.core.errors import OptionError, needs
from speechgauge.core.options.table import parse_options
from speechgauge.core.scorer import Scorer

_FONTS = ["system-ui", "Noto Sans", "Noto Sans CJK SC", "sans-serif"]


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


def launch(app: Any, host: str | None, port: int | None) -> str:
    """Returns the address at once. With no ``host``, Gradio's is used: loopback, or a Space's."""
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
        css=CSS,
    )
    return str(address)


def serve(app: Any, host: str | None, port: int | None) -> None:
    """Until the process is interrupted."""
    try:
        address = launch(app, host, port)
    except OSError:
        raise OptionError(
            f"Cannot listen on {host or 'this host'}, port {port or 7860}. Choose another port."
        ) from None
    sys.stderr.write(f"Serving {app.title} at {address} until Ctrl-C.\n")
    app.block_thread()


def serve_space(scorer: type[Scorer], org: str, clips: Path) -> None:
    with needs("app", "gradio"):
        from speechgauge.app.module_page import ModulePage

    page = ModulePage(scorer, _options_of_space(), clips, org)
    app = build_app(scorer.name, {scorer.name: page.draw})
    serve(app, None, None)


def _options_of_space() -> dict[str, Any]:
    try:
        return parse_options(dict(json.loads(os.environ.get("SPEECHGAUGE_APP_OPTIONS") or "{}")))
    except OptionError:
        raise
    except (ValueError, TypeError):
        raise OptionError(
            'SPEECHGAUGE_APP_OPTIONS must be a JSON object, such as {"asr_model": "ORG/NAME"}.'
        ) from None
