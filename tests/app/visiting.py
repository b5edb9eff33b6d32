"""Reading what an app answers."""

import html
import re


def shown_scores(page):
    return dict(re.findall(r'data-key="(\w+)">([^<]*)<', page))


def shown_error(page):
    found = re.findall(r'(?s)class="sg-error"[^>]*>(.*?)</p>', page)
    return html.unescape("\n".join(found))
