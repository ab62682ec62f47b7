from counterchain.experiments.lab import Estimate, Table
from counterchain.experiments.report.export import as_csv


def test_a_spreadsheet_gets_a_number_to_a_cell():
    rows = [["cc", "1,000", "2.55 (-2.50\N{EN DASH}1,002.62)"], ["=1,2", "16", "7"], ["", "", ""]]
    assert as_csv(Table("", "", (), ["mode", "calls", "ms"], rows)).splitlines() == [
        'mode,calls,ms,"ms, low","ms, high"',
        "cc,1000,2.55,-2.50,1002.62",
        '"\'=1,2",16,7,,',
        ",,,,",
    ]


def test_an_interval_that_reaches_below_zero_is_numbers_too():
    rows = [[f"{Estimate(0.1, -0.25, 0.5):.2f}"]]
    assert as_csv(Table("", "", (), ["waiting"], rows)).splitlines()[1] == "0.10,-0.25,0.50"


def test_a_word_among_figures_leaves_an_empty_cell_for_each_end():
    rows = [["2 (1\N{EN DASH}3)"], ["baseline"]]
    assert as_csv(Table("", "", (), ["gain"], rows)).splitlines()[1:] == ["2,1,3", "baseline,,"]


def test_a_list_is_not_taken_for_a_number():
    assert as_csv(Table("", "", (), ["chains"], [["1,2,4"]])).splitlines()[1] == '"1,2,4"'
