import pytest
from counterchain.common.errors import CounterchainError
from counterchain.experiments.profiles import Profile, load_profile


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "mine.toml").write_text(text, **options)
        return load_profile(str(tmp_path / "mine.toml"))

    return read


def test_a_profile_is_read_as_people_save_it(read):
    text = 'Backend = "Textbook"\n\ncpu_share = 0.5\nlink = "100 Mb/s"'
    expected = Profile("mine", "textbook", (0.5,), link=10**8)
    assert read(text, encoding="utf-8-sig", newline="\r\n") == expected


def test_an_empty_profile_changes_nothing(read):
    assert not (read("").slows("aes") or read("").shapes_links)


@pytest.mark.parametrize(
    ("key", "value", "spellings"),
    [
        ("link", 10**9, "1gbit|1Gbps|1 Gb/s|1 Gbit/s|1000Mbps|1G|1GBIT| 1 gigabit |1e9|1000000000"),
        ("link", 2_500_000, "2.5mbit|2500 kbit/s|2.5 Mbits/sec|2.5 megabits per second"),
        ("latency", 0.0002, "200us|200 µs|0.2ms|.2 MS|200usec|0.0002 s"),
        ("kernel_speed", 5e7, "50MB/s|50 MBps|0.05 GB/s|50mb/s"),
    ],
)
def test_quantities_are_read_as_people_write_them(read, key, value, spellings):
    for spelling in spellings.split("|"):
        found = getattr(read(f'{key} = "{spelling}"', encoding="utf-8"), key)
        assert found == pytest.approx(value), spelling


def test_lists_are_dealt_to_the_workers_in_turn(read):
    profile = read('cpu_share = [1, 0.5]\nlink = "1gbit"\nworker_link = ["10mbit", "1G", "2G"]')
    assert [profile.share_of(n, "des") for n in range(3)] == [1, 0.5, 1]
    assert [profile.link_of(n) for n in range(4)] == [10**7, 10**9, 2 * 10**9, 10**7]
    assert read('link = "1gbit"').link_of(5) == 10**9


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("cpu_share = 50", "50 is outside"),
        ("cpu_share = nan", "nan is outside"),
        ('cpu_share = "5%"', "is a number"),
        ("cpu_share = []", "list is empty"),
        ('link = "100MB/s"', "counts bytes"),
        ('link = "fast"', "not a link rate"),
        ('link = ["1gbit"]', "as worker_link"),
        ('link = "0mbit"', "is outside"),
        ("link = 100", "is outside|not a link rate"),
        ("link = 1gbit", "line 1"),
        ("latency = 1", "not a time"),
        ('latency = "-1ms"', "not a time"),
        ('latency = "60s"', "over the limit"),
        ('kernel_speed = "1Gbit/s"', "counts bits"),
        ('backend = "abacus"', "abacus"),
        ('backend = "masked"', "DES has no back end"),
        ('links = "1gbit"', "unknown setting, links"),
    ],
)
def test_a_bad_profile_names_its_fault(read, line, cause):
    with pytest.raises(CounterchainError, match=cause):
        read(line + "\n")
