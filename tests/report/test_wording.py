from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from tallybayes.report.wording import area, number, percent, shortened


def test_rounding_claims_neither_all_nor_none_nor_a_sign():
    assert [percent(share) for share in (0, 1e-5, 0.5, 0.99999, 1)] == [
        "0.0%",
        "<0.1%",
        "50.0%",
        ">99.9%",
        "100.0%",
    ]
    assert [area(0.9999), area(1.0), area(None)] == [">0.999", "1.000", "–"]
    assert [number(value, "+.1f") for value in (-0.01, -2, float("-inf"))] == ["0.0", "−2.0", "−∞"]


@given(st.text(st.sampled_from("ab 好\n\x1b\u202e"), max_size=60), st.integers(4, 30))
def test_a_shortened_text_fits_and_can_be_printed(text, cells):
    assert cell_len(shortened(text, cells)) <= cells
    assert shortened(text, cells).isprintable()
