"""Small editions of our own making, in the forms that scholars keep them in."""
# ruff: noqa: E501

import io
from zipfile import ZipFile

MAIN = "項籍者下相人也字羽初起時年二十四其季父項梁梁父即楚將項燕為秦將王翦所戮者也項氏世世為楚將封於項故姓項氏"
NOTE = "應劭曰相水出沛國沛國有相縣其水下流又因置縣故名下相也"
KANRIPO = f"""# -*- mode: mandoku-view -*-
#+TITLE: 史記
<pb:KR2a0001_WYG_007-1a>¶
　　項羽本紀第七¶
{MAIN[:7]}({NOTE[:9]}/{NOTE[9:18]})¶
({NOTE[18:22]}/{NOTE[22:]}){MAIN[7:20]}¶
<pb:KR2a0001_WYG_007-1b>¶
{MAIN[20:36]}¶
{MAIN[36:]}¶
"""
TEI = f"""<?xml version="1.0" encoding="UTF-8"?>
<?xml-model href="tei.rng"?><!DOCTYPE TEI [<!ENTITY zi "字">]>
<TEI xmlns="http://www.tei-c.org/ns/1.0" xmlns:cb="http://www.cbeta.org/ns/1.0" xml:id="T1">
<teiHeader><fileDesc><titleStmt><title>項羽本紀</title></titleStmt></fileDesc></teiHeader>
<text><body><cb:div type="other"><cb:mulu level="1">項羽</cb:mulu><pb n="0001a" ed="T"/>
<p xml:id="p1">項<lb n="0001a02"/>籍者下相人也<note place="inline">{NOTE}</note>&zi;羽初起時年二十四
<!-- a comment -->其季父<persName ref="#l">項梁</persName>梁父即楚將<app><lem wit="#a">項</lem><rdg>頃</rdg></app>燕為<pb n="0001b" ed="T"/><pb n="0705a" ed="R"/>
秦將王<g ref="#CB1">翦</g>所戮者也項氏世世為楚將封於<choice><sic>頃</sic><corr>項</corr></choice>故姓項氏</p>
</cb:div></body><back><cb:div type="apparatus"><p><app from="#a"><lem>長安</lem></app></p></cb:div></back></text></TEI>"""


def docx(body, footnotes=""):
    names = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    with ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(
            "word/document.xml", f"<w:document {names}><w:body>{body}</w:body></w:document>"
        )
        archive.writestr("word/footnotes.xml", f"<w:footnotes {names}>{footnotes}</w:footnotes>")
    return file.getvalue()


DOCX = docx(
    f'<w:p><w:r><w:t>{MAIN[:7]}</w:t><w:footnoteReference w:id="2"/></w:r>'
    f"<w:del><w:r><w:delText>誤</w:delText></w:r></w:del><w:ins><w:r><w:t>{MAIN[7:]}</w:t></w:r></w:ins></w:p>",
    f'<w:footnote w:id="2"><w:p><w:r><w:t>{NOTE}</w:t></w:r></w:p></w:footnote>',
)
FILES = {"a.txt": KANRIPO.encode(), "a.xml": TEI.encode(), "a.docx": DOCX}
