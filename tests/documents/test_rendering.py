import io
import shutil

import docx
import pypdfium2
import pytest
import typst
from docx.shared import Pt
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from pharos.agents import scribe
from pharos.common.errors import InputError
from pharos.common.resources import resource
from pharos.documents.compose import Composer
from pharos.documents.description import Document, DocumentPart, PrintStamp, Table
from pharos.documents.pdf import families_for, fonts
from pharos.documents.render import render, to_file
from tests.support.cases import load
from tests.support.command import pharos
from tests.support.documents import JAPANESE, MARKUP, crowded_case, full_case, pdf_pages, story, word_text


@pytest.fixture
def own(home):
    folder = home.path / "templates" / "documents"
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def no_system_fonts(monkeypatch):
    whole = typst.Fonts
    monkeypatch.setattr(typst, "Fonts", lambda font_paths: whole(False, True, font_paths))
    fonts.cache_clear()
    yield
    fonts.cache_clear()


@pytest.mark.filterwarnings("ignore::pharos.documents.pdf.MissingFont")
def test_a_crowded_case_stays_text_and_within_the_margins(home):
    signal = story(home, [crowded_case()])
    for report in (
        scribe.case_form(home, "medwatch", "CROWDED", "writer"),
        scribe.case_form(home, "cioms", "CROWDED", "writer"),
        scribe.assessment(home, signal, "writer"),
    ):
        pdf = render(home, report, "pdf")
        for text in (" ".join(pdf_pages(pdf)), word_text(render(home, report, "docx"))):
            assert MARKUP in text
            assert "THE END" in text
        for page in pypdfium2.PdfDocument(pdf):
            text = page.get_textpage()
            boxes = [text.get_rect(n) for n in range(text.count_rects())]
            assert max(right for _, _, right, _ in boxes) < page.get_width() - 48
            assert any(70 < bottom < page.get_height() - 60 for _, bottom, _, _ in boxes)


@pytest.mark.parametrize("word", ["reviewer@example.org", "W" * 19, "first.middle.lastname@safety.example.org" * 3])
def test_no_word_prints_over_the_next_column(home, word):
    table = Table(header=["By", "Reason"], rows=[[word, "§"]], widths=[1, 9], align="ll")
    document = Document(parts=[DocumentPart(title="", running="", blocks=[table])])
    pdf = to_file(home, document, PrintStamp(title="A study", at=home.clock()), "pdf")
    text = pypdfium2.PdfDocument(pdf)[0].get_textpage()
    edges = [(text.get_text_range(n, 1), text.get_charbox(n)) for n in range(text.count_chars())]
    (next_column,) = (box[0] for character, box in edges if character == "§")
    assert max(box[2] for character, box in edges if character in "Wxmpl") < next_column


def test_japanese_is_printed_where_there_is_a_font(home):
    if families_for(JAPANESE, fonts(None))[1]:
        pytest.skip("needs a Japanese font, such as Noto Sans CJK")
    load(home, [full_case()])
    report = scribe.case_form(home, "medwatch", "FULL", "writer")
    pdf = render(home, report, "pdf")
    assert JAPANESE in pdf_pages(pdf)[0]
    assert pdf == render(home, report, "pdf")


def test_without_a_font_the_pdf_and_the_command_say_so(home, tmp_path, no_system_fonts):
    load(home, [full_case()])
    outcome = pharos("report", "cioms", "--case", "FULL", "--out", tmp_path / "a.pdf", "--out", tmp_path / "a.docx")
    (page,) = pdf_pages((tmp_path / "a.pdf").read_bytes())
    assert f"[no font for {len(JAPANESE)} characters]" in page
    assert "Text is missing from this PDF" in page
    assert "Text is missing from this PDF" in outcome.err
    assert JAPANESE in word_text((tmp_path / "a.docx").read_bytes())


def test_a_home_overrides_wording_layout_and_word_styles(home, own):
    signal = story(home)
    (own / "summary.j2").write_text('{{ part("Ours", "") }}\nOn\n{{ signal.drug }}.\n\n{{ gap("the rest") }}')
    shutil.copy(resource("templates", "documents", "page.typ"), own)
    with (own / "page.typ").open("a") as layout:
        layout.write("Company confidential")
    styles = docx.Document()
    styles.styles["Title"].font.size = Pt(31)
    styles.add_paragraph("Sample text")
    styles.save(own / "styles.docx")

    report = scribe.summary(home, signal, "writer")
    text = " ".join(pdf_pages(render(home, report, "pdf")))
    assert "On CARDIVEX. [To complete: the rest]" in text
    assert "Company confidential" in text
    word = render(home, report, "docx")
    assert docx.Document(io.BytesIO(word)).styles["Title"].font.size == Pt(31)
    assert "Sample text" not in word_text(word)

    for name, format in (("page.typ", "pdf"), ("styles.docx", "docx")):
        (own / name).write_text("#nonsense")
        with pytest.raises(InputError, match=name):
            render(home, report, format)


def test_any_text_is_only_text(home, own):
    (own / "probe.j2").write_text('{{ part(x, x) }}\nA {{ x }}\n\n{{ table({"h": 1}, [[x]]) }}')
    composer = Composer(home)

    @given(st.text() | st.lists(st.sampled_from(["\n\n", "{{ gap('x') }}", "0", "\x00", "\ud800"])).map("".join))
    def check(text):
        (part,) = composer.parts("probe", x=text)
        assert [block.type for block in part.blocks if getattr(block, "style", "") != "body"] == ["table"]
        docx.Document().core_properties.title = part.model_dump()["title"][:255]

    check()


def test_the_commands_draft_list_submit_and_export(home, tmp_path):
    signal = story(home)
    pdf, sheet = tmp_path / "a.pdf", tmp_path / "a.xlsx"
    drafted = pharos("report", "assessment", "--signal", signal.id.lower(), "--out", pdf, "--out", sheet, "--json").json
    header, *rows = CalamineWorkbook.from_path(sheet).get_sheet_by_index(0, load_merged_cells=False).to_python()
    first = dict(zip(header, rows[0], strict=True))
    assert (len(rows), first["case_id"], first["onset_days"], first["data_cut"]) == (12, "FULL", 8, signal.data_cut)
    pharos("report", "psur", "--product", "cardivex", "--since", "2026-01-01", "--out", tmp_path / "p.docx")
    assert [each["id"] for each in pharos("reports", "list", "--signal", signal.id, "--json").json] == [drafted["id"]]
    pharos("reports", "submit", drafted["id"].lower())
    pharos("reports", "export", drafted["id"], "--out", pdf)
    assert "waiting for approval" in pdf_pages(pdf.read_bytes())[0]
    assert "submitted" in pharos("reports", "list", "--product", "cardivex").out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("medwatch --product cardivex", "Use --case or --signal"),
        ("medwatch --case 404404", "no live case 404404"),
        ("medwatch --case FULL --out a.txt", "must end in"),
        ("assessment --signal S-0", "no signal S-0"),
        ("psur --product cardivex --case FULL", "Only a MedWatch or CIOMS form"),
    ],
)
def test_a_wrong_command_stores_nothing(home, words, cause):
    load(home, [full_case()])
    assert cause in pharos("report", *words.split(), expect=2).err
    assert pharos("reports", "list", "--json").json == []
