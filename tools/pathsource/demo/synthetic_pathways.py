"""The demo's pathways, whose organism, genes and edges are synthetic."""

from typing import NamedTuple

ORGANISM = "demo"


class PathwayDiagram(NamedTuple):
    """The layout and edges of one pathway.

    `columns` lists the boxes from left to right, with `/` between columns and `.` for an empty cell. A box is
    a gene, alternatives (`A,B`), a complex (`A+B`) or, in lower case, a compound. Each of `chains` alternates
    boxes and keys of RELATIONS. Each of `reactions` alternates compounds and enzymes.
    """

    number: str
    title: str
    columns: str
    chains: tuple[str, ...] = ()
    reactions: tuple[str, ...] = ()

    @property
    def pathway_id(self) -> str:
        return ORGANISM + self.number


class Relation(NamedTuple):
    type: str
    subtype: str
    value: str
    sign: int


RELATIONS = {
    "->": Relation("PPrel", "activation", "-->", 1),
    "-|": Relation("PPrel", "inhibition", "--|", -1),
    "=>": Relation("GErel", "expression", "-->", 1),
    "=|": Relation("GErel", "repression", "--|", -1),
}

# KEGG's map numbers start with 0, so these cannot collide with them.
DIAGRAMS = (
    PathwayDiagram(
        "90010",
        "Growth factor signalling",
        "GROF1,GROF2 / GROR1 / ADPT1 / KINA1 / KINB1 . SURV1 / KINC1 . SURV2 / TFAC1 . DETH1"
        " / TARG1 TARG2 . . .",
        (
            "GROF1,GROF2 -> GROR1 -> ADPT1 -> KINA1 -> KINB1 -> KINC1 -> TFAC1 => TARG1 -| KINC1",
            "TFAC1 => TARG2",
            "KINA1 -> SURV1 -> SURV2 -| DETH1",
        ),
    ),
    PathwayDiagram(
        "90020",
        "Stress response",
        "SENS1 SENS2 / STRK1 / KINA1 / STRK2 . STRK3 / TFAC2 . TFAC3 / CHAP1 CHAP2 . REPR1 .",
        (
            "SENS1 -> STRK1 -> KINA1 -> STRK2 -> TFAC2 => CHAP1",
            "SENS2 -> STRK1",
            "TFAC2 => CHAP2",
            "KINA1 -> STRK3 -> TFAC3 => REPR1",
        ),
    ),
    PathwayDiagram(
        "90030",
        "Cell division control",
        "DAMG1 . ADPT1 / GARD1 . KINA1 / BRAK1 . . / STOP1 CYCL1+CYDK1 DIVP1 / STOP2 GATE1 . / TFAC4"
        " / COPY1 COPY2",
        (
            "DAMG1 -> GARD1 => BRAK1 -| CYCL1+CYDK1 -| GATE1 -| TFAC4 => COPY1",
            "ADPT1 -> KINA1 -> DIVP1 -> CYCL1+CYDK1",
            "BRAK1 -> STOP1 -> STOP2",
            "TFAC4 => COPY2",
        ),
    ),
    PathwayDiagram(
        "90040",
        "Alarm cytokine signalling",
        "ALRM1 ALRM2 / ALRR1 / RELY1 / RELY2 . RELY3 / TFAC5 . TFAC6 / DEFN1 DEFN2 . QUEL1 .",
        (
            "ALRM1 -> ALRR1 -> RELY1 -> RELY2 -> TFAC5 => DEFN1",
            "ALRM2 -> ALRR1",
            "TFAC5 => DEFN2",
            "RELY1 -> RELY3 -> TFAC6 => QUEL1 -| RELY3",
        ),
    ),
    PathwayDiagram(
        "90050",
        "Sugar breakdown",
        "sugar / SUGE1 / sugar1 / SUGE2 / sugar2 / SUGE3 . STOR1 / acid1 . store1 / SUGE4 . STOR2"
        " / acid2 . store2 / SUGE5 . STOR3 / fuel . store3",
        reactions=(
            "sugar SUGE1 sugar1 SUGE2 sugar2 SUGE3 acid1 SUGE4 acid2 SUGE5 fuel",
            "sugar2 STOR1 store1 STOR2 store2 STOR3 store3",
        ),
    ),
    PathwayDiagram(
        "90060",
        "Programmed cell death",
        "DAMG1 . DOOM1 / GARD1 . DOOR1 / BRAK1 . CUTR1 / PORE1 SHLD1 CUTR2 / CUTR3 / DISM1 DISM2",
        (
            "DAMG1 -> GARD1 => BRAK1 -> PORE1 -> CUTR3 -> DISM1",
            "BRAK1 -| SHLD1",
            "DOOM1 -> DOOR1 -> CUTR1 -> CUTR2 -> CUTR3 -> DISM2",
        ),
    ),
    PathwayDiagram(
        "90070",
        "Daily clock",
        "LITE1 / TICK1+TICK2 / TOCK1 . TOCK2 / DAWN1 . DUSK1 / DAWN2 . DUSK2",
        (
            "LITE1 -> TICK1+TICK2 => TOCK1 -> DAWN1 => DAWN2",
            "TICK1+TICK2 => TOCK2 -> DUSK1 =| DUSK2",
            "DAWN1 -| LITE1",
        ),
    ),
    PathwayDiagram(
        "90080",
        "Cell adhesion",
        "MTRX1,MTRX2 . GROR1 / GRIP1+GRIP2 . ADPT1 / ANCR1 / FIBR1 FIBR2 / MOTR1 MOTR2",
        (
            "MTRX1,MTRX2 -> GRIP1+GRIP2 -> ANCR1 -> FIBR1 -> MOTR1",
            "GROR1 -> ADPT1 -> ANCR1 -> FIBR2 -| MOTR2",
        ),
    ),
    PathwayDiagram(
        "90090",
        "Hormone signalling",
        "HORM1 / HORR1 / GPRO1 . GPRO2 / CYCA1 / KIND1 / TFAC7 . PUMP1 / TARG3 . .",
        (
            "HORM1 -> HORR1 -> GPRO1 -> CYCA1 -> KIND1 -> TFAC7 => TARG3",
            "HORR1 -> GPRO2 -| CYCA1",
            "KIND1 -> PUMP1",
        ),
    ),
    PathwayDiagram(
        "90100",
        "Lipid synthesis",
        "fuel / LIPE1 / lipid1 / LIPE2 / lipid2 / LIPE3 . WAXE1 / lipid3 . wax1 / LIPE4 . WAXE2 / fat . wax2",
        reactions=(
            "fuel LIPE1 lipid1 LIPE2 lipid2 LIPE3 lipid3 LIPE4 fat",
            "lipid2 WAXE1 wax1 WAXE2 wax2",
        ),
    ),
    PathwayDiagram(
        "90110",
        "DNA repair",
        "DAMG1 / SCAN1+SCAN2 . GARD1 / SNIP1 . . / FILL1 FILL2 . . / SEAL1 . .",
        ("DAMG1 -> SCAN1+SCAN2 -> SNIP1 -> FILL1 -> SEAL1", "SNIP1 -> FILL2 -> SEAL1", "DAMG1 -> GARD1"),
    ),
    PathwayDiagram(
        "90120",
        "Nutrient sensing",
        "SENS2 FOOD1 / GAUG1 / HUBK1 / BILD1 . RCYC1 / BILD2 . RCYC2",
        ("FOOD1 -> GAUG1 -| HUBK1 -> BILD1 -> BILD2", "SENS2 -> GAUG1", "HUBK1 -| RCYC1 -> RCYC2"),
    ),
)
