"""uv must install from where the user has told pip to, or not at all."""

import run


def test_uv_gets_pips_indexes_with_pips_precedence():
    listing = (
        ":env:.index-url='https://mirror.example/simple?a=b'\n"
        "global.find-links='\\n/wheels\\n/more'\n"
        "global.index-url='https://other.example/simple'\n"
        "global.timeout='60'\n"
        "global.cache-dir='/cache'\n"
        "list.format='columns'\n"
    )
    assert run.settings_for_uv(listing) == {
        "UV_INDEX_STRATEGY": "unsafe-best-match",
        "UV_INDEX_URL": "https://mirror.example/simple?a=b",
        "UV_FIND_LINKS": "/wheels,/more",
    }


def test_a_setting_that_uv_would_ignore_leaves_the_work_to_pip():
    assert run.settings_for_uv("install.no-index='true'\n") is None
    assert run.settings_for_uv("global.proxy='http://proxy.example'\n") is None
