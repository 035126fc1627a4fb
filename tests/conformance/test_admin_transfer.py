"""Export, import and clone (http.md 3.2)."""

import re
import zipfile

import pytest
import yaml

from admin_support import SAMPLE, SAMPLES, bare, column, has, manifest, res_error, rest, unzipped, zipped
from nacos_grpc import md5

pytestmark = [pytest.mark.admin, pytest.mark.v2only]
SAMPLE_CONTENTS = {key: value[0] for key, value in SAMPLE.items()}


def fill(configs):
    for (group, data_id), (content, kind, app, desc) in SAMPLE.items():
        configs.publish(data_id, content, group, type=kind, appName=app, desc=desc)
    return configs


def holds_the_sample(configs, described=True):
    assert configs.contents() == SAMPLE_CONTENTS
    for (group, data_id), (content, kind, app, desc) in SAMPLE.items():
        configs.reads(data_id, content, group)
        detail = configs.detail(data_id, group)
        assert (detail["appName"] or None) == app
        if described:
            assert (detail["type"], detail["desc"] or None) == (kind, desc)


def test_export_old_layout(configs):
    reply = fill(configs).export("export")
    assert re.fullmatch(r"attachment;\s*filename=nacos_config_export_\d{14}\.zip", reply.headers["Content-Disposition"])
    entries = unzipped(reply)
    lines = entries.pop(".meta.yml").split("\r\n")
    assert sorted(lines) == [
        "",
        "DEFAULT_GROUP.menu.prices~properties.app=till",
        "DEFAULT_GROUP.teahouse~yaml.app=teahouse",
    ]
    assert entries == {"/".join(key): content for key, content in SAMPLE_CONTENTS.items()}


def test_export_v2_layout(configs):
    entries = unzipped(fill(configs).export("exportV2"))
    items = yaml.safe_load(entries.pop(".metadata.yml"))["metadata"]
    described = {(i["group"], i["dataId"]): (i["type"], i.get("appName") or None, i.get("desc") or None) for i in items}
    assert described == {key: value[1:] for key, value in SAMPLE.items()}
    assert entries == {"/".join(key): content for key, content in SAMPLE_CONTENTS.items()}


def test_export_filters(configs):
    fill(configs)
    exported = lambda **params: sorted(set(unzipped(configs.export(**params))) - {".metadata.yml"})
    assert exported(group="KITCHEN") == ["KITCHEN/rota"]
    assert exported(appName="till") == ["DEFAULT_GROUP/menu.prices.properties"]
    assert exported(dataId="teahouse.yaml") == ["DEFAULT_GROUP/teahouse.yaml"]
    ids = [configs.detail("rota", "KITCHEN")["id"], configs.detail("teahouse.yaml", "DEFAULT_GROUP")["id"]]
    assert exported(ids=",".join(ids)) == ["DEFAULT_GROUP/teahouse.yaml", "KITCHEN/rota"]


@pytest.mark.parametrize("sample", ["nacos-2.5.1-old.zip", "nacos-2.5.1-v2.zip", "nacos-3.0.3.zip"])
def test_import_of_a_real_export(namespace, sample):
    configs = namespace()
    has(rest(configs.upload((SAMPLES / sample).read_bytes())), succCount=3, skipCount=0)
    holds_the_sample(configs, described="old" not in sample)


def test_own_export_imports_again(configs, namespace):
    copy = namespace()
    has(rest(copy.upload(fill(configs).export().content)), succCount=3)
    holds_the_sample(copy)


def import_over_an_existing_config(configs, policy):
    """Imports a, b and c where b exists, and gives the outcome and the contents afterwards."""
    configs.store("b", "old")
    archive = zipped({"G/a": "new", "G/b": "new", "G/c": "new", ".metadata.yml": manifest("a", "b", "c")})
    outcome = rest(configs.upload(archive, policy=policy))
    return outcome, {data_id: content for (_, data_id), content in configs.contents().items()}


def test_import_policy_overwrite(namespace):
    outcome, after = import_over_an_existing_config(namespace(), "OVERWRITE")
    has(outcome, succCount=3, skipCount=0)
    assert after == {"a": "new", "b": "new", "c": "new"}


def test_import_policy_skip(namespace):
    assert import_over_an_existing_config(namespace(), "SKIP")[1] == {"a": "new", "b": "old", "c": "new"}


@pytest.mark.parametrize("policy", ["ABORT", None])
def test_import_policy_abort_is_the_default(namespace, policy):
    has(import_over_an_existing_config(namespace(), policy)[1], a="new", b="old")


@pytest.mark.beyond  # on its embedded store, Nacos counts the existing key as a success
def test_import_policy_skip_names_what_it_skipped(namespace):
    outcome, _ = import_over_an_existing_config(namespace(), "SKIP")
    has(outcome, succCount=2, skipCount=1, skipData=[{"dataId": "b", "group": "G"}])


@pytest.mark.beyond  # likewise, and it goes on
def test_import_policy_abort_stops_at_the_conflict(namespace):
    outcome, after = import_over_an_existing_config(namespace(), "ABORT")
    has(
        outcome,
        succCount=1,
        skipCount=1,
        failData=[{"dataId": "b", "group": "G"}],
        skipData=[{"dataId": "c", "group": "G"}],
    )
    assert after == {"a": "new", "b": "old"}


def test_import_without_a_metadata_file(namespace):
    configs = namespace()
    has(rest(configs.upload(zipped({"G/": "", "G/a.yaml": "k: 值\n", "H/b": "x"}))), succCount=2)
    assert configs.contents() == {("G", "a.yaml"): "k: 值\n", ("H", "b"): "x"}


@pytest.mark.parametrize("start", ["", "\ufeff"], ids=["crlf", "bom-and-crlf"])
def test_import_with_a_metadata_file_saved_on_windows(namespace, start):
    configs = namespace()
    described = start + manifest({"dataId": "a", "type": "yaml", "desc": "说明"}).replace("\n", "\r\n")
    has(rest(configs.upload(zipped({".metadata.yml": described, "G/a": "k: v\r\n"}))), succCount=1)
    has(configs.detail("a"), content="k: v\r\n", type="yaml", desc="说明")


def test_import_reports_entries_it_cannot_place(namespace):
    configs = namespace()
    outcome = rest(configs.upload(zipped({"G/a": "x", "README": "y", "G/deep/er/b": "z"})))
    has(outcome, succCount=1, unrecognizedCount=2)
    assert column(outcome["unrecognizedData"], "itemName") == ["G/deep/er/b", "README"]
    assert configs.found() == ["a"]


def test_import_into_an_unknown_namespace(configs):
    res_error(configs.upload(zipped({"G/a": "x"})), 200, 100001)
    assert configs.found() == []


def test_import_of_bad_archives(namespace):
    configs = namespace()
    res_error(configs.upload(zipped({})), 200, 100005)
    res_error(
        configs.upload(zipped({"G/a": "x", ".metadata.yml": "metadata:\n- dataId: a\n  group: G\n"})), 200, 100002
    )
    assert bare(configs.upload(b"this is no archive"))["code"] in (100004, 100005)
    assert configs.found() == []


def test_clone_to_another_namespace(configs, namespace):
    fill(configs)
    copy = namespace()
    items = [{"cfgId": c["id"], "dataId": c["dataId"], "group": c["group"]} for c in configs.search()["pageItems"]]
    has(rest(copy.clone(items)), succCount=3, skipCount=0)
    holds_the_sample(copy)
    assert configs.contents() == SAMPLE_CONTENTS


def test_clone_renames_and_obeys_the_policy(namespace):
    configs = namespace()
    configs.publish("a", "source")
    configs.publish("b", "taken")
    items = [{"cfgId": configs.detail("a")["id"], "dataId": "b", "group": ""}]
    for policy in (None, "SKIP"):
        rest(configs.clone(items, policy=policy))
        has(configs.detail("b"), content="taken")
    has(rest(configs.clone(items, policy="OVERWRITE")), succCount=1)
    configs.reads("b", "source")


def repacked(change):
    """The V2 sample, with its entries passed through `change`."""
    with zipfile.ZipFile(SAMPLES / "nacos-2.5.1-v2.zip") as archive:
        return zipped(change({entry: archive.read(entry) for entry in archive.namelist()}))


def by_finder(entries):
    clutter = {
        ".DS_Store": b"\0\0\0\1Bud1\xff",
        "KITCHEN/": b"",
        "KITCHEN/.DS_Store": b"\0\0\0\1Bud1\xff",
        "__MACOSX/": b"",
    }
    for entry in entries:
        folder, slash, base = entry.rpartition("/")
        clutter[f"__MACOSX/{folder}{slash}._{base}"] = b"\0\5\x16\7\0\2\0\0"
    return {**clutter, **entries}


REPACKINGS = {
    "macos": by_finder,
    "backslashes": lambda entries: {entry.replace("/", "\\"): data for entry, data in entries.items()},
    "top-folder": lambda entries: {"export/": b"", **{"export/" + entry: data for entry, data in entries.items()}},
}


@pytest.mark.beyond
@pytest.mark.parametrize("how", REPACKINGS)
def test_import_of_a_repacked_export(namespace, how):
    configs = namespace()
    outcome = rest(configs.upload(repacked(REPACKINGS[how])))
    assert (outcome["succCount"], outcome.get("unrecognizedCount", 0)) == (3, 0), outcome
    holds_the_sample(configs)


@pytest.mark.beyond
def test_macos_clutter_is_not_imported_without_a_metadata_file(namespace):
    configs = namespace()
    rest(
        configs.upload(repacked(lambda entries: by_finder({e: d for e, d in entries.items() if e != ".metadata.yml"})))
    )
    assert configs.contents() == SAMPLE_CONTENTS


@pytest.mark.beyond
def test_truncated_archive_imports_nothing(namespace):
    configs = namespace()
    archive = zipped({"G/a": "x", "G/b": "".join(md5(str(number)) for number in range(200))})
    assert bare(configs.upload(archive[: len(archive) // 2]))["code"] in (100004, 100005)
    assert configs.found() == []


@pytest.mark.beyond
@pytest.mark.parametrize("layout", ["export", "exportV2"])
def test_export_without_the_ids_parameter(configs, layout):
    configs.publish("a", "x")
    assert unzipped(configs.export(layout, ids=None))["G/a"] == "x"
