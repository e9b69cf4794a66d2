"""What names mean in a source with no ingredients, and with no name files."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pharos.settings import Product
from tests.support.names import names_of

SAME = [
    ["valproate", "valproic acid", "Sodium valproate", "divalproex sodium ER", "valproate semisodium"],
    ["alendronic acid", "alendronate", "Alendronate sodium trihydrate", "alendronate sodium/colecalciferol"],
    ["mycophenolic acid", "mycophenolate mofetil HCl", "mycophenolate sodium"],
    ["folinic acid", "calcium folinate"],
    ["trametinib", "trametinib dimethyl sulfoxide"],
    ["erythromycin", "erythromycin estolate"],
    ["trastuzumab", "trastuzumab-anns", "pertuzumab and trastuzumab"],
    ["trastuzumab deruxtecan", "fam-trastuzumab deruxtecan-nxki"],
    ["ado-trastuzumab emtansine", "trastuzumab emtansine"],
    ["filgrastim", "tbo-filgrastim", "filgrastim-sndz"],
    ["peg-filgrastim", "pegfilgrastim-jmdb"],
    ["oestradiol", "estradiol valerate"],
    ["ethinylestradiol", "ethinyl estradiol + drospirenone"],
    ["sulphasalazine", "sulfasalazine"],
    ["co-trimoxazole", "cotrimoxazole", "trimethoprim/sulphamethoxazole"],
    ["co-amoxiclav", "amoxycillin and potassium clavulanate", "amoxicillin-clavulanate"],
    ["isosorbide mononitrate"],
    ["isosorbide dinitrate"],
    ["sodium bicarbonate"],
    ["potassium bicarbonate"],
    ["tenofovir alafenamide", "tenofovir alafenamide fumarate"],
    ["tenofovir"],
    ["interferon-beta", "interferon beta"],
    ["interferon"],
    ["imatinib", "Apo-imatinib", "imatinib Accord 100 mg", "Equate imatinib"],
    ["valsartan", "amlodipine-valsartan", "sacubitril valsartan sodium hydrate", "valsartan, aspirin, and Zocor"],
    ["estrogens, conjugated"],
    ["estrogens"],
    ["ibuprofen", "ibuprofen DL-lysine"],
    ["pemetrexed", "pemetrexed disodium hemipentahydrate"],
    ["topiramate", "phentermine topiramate"],
    ["fenofibric acid", "choline fenofibrate"],
    ["somapacitan", "somapacitan-beco"],
    ["omeprazole"],
    ["es omeprazole"],
    ["omeprazole plus"],
    ["citalopram"],
    ["escitalopram"],
    [
        *("velbrela", "Velbrela 10 mg - Solution for injection", "Velbrela 2 mg - Chewable tablet (dogs)"),
        *("Velbrela - Oral suspension", "Velbrela 10mg-tablet", "Velbrela-10mg", "Velbrela (10 mg tablet)"),
        *("Velbrela 24 mg + 0.48 mg - Spot-on solution", "Velbrela 68 mg chewable tablets for dogs >10-25 kg"),
        *("Velbrela 7 mg/ml: powder and solvent for nebuliser solution", "Velbrela 10 mg - Bolus"),
    ],
    ["velbrela plus", "Velbrela Plus 5 mg - Tablet"],
    ["zorvatinib", "Zorvex 5 mg - zorvatinib", "Zorvex 5 mg tablets (zorvatinib)", "Kalmex 5 mg - Zorvatinib 9 mg"],
]
NAMES = names_of([name for group in SAME for name in group])


def found(names, name, **options):
    spellings = names.resolve(Product(name=name, **options), "spellings").values
    return {spelling.partition("\t")[0].lower() for spelling in spellings}


@pytest.mark.parametrize("group", SAME, ids=lambda group: group[0])
def test_a_name_finds_its_spellings_and_no_others(group):
    assert found(NAMES, group[0]) == {name.lower() for name in group}


def test_a_salt_means_that_salt():
    assert found(NAMES, "valproate sodium") == {"sodium valproate"}
    assert found(NAMES, "divalproex") == {"divalproex sodium er", "valproate semisodium"}
    assert found(NAMES, "filgrastim-sndz") == {"filgrastim-sndz"}


def test_a_combination_is_found_by_each_of_its_ingredients():
    assert found(NAMES, "trimethoprim") == found(NAMES, "co-trimoxazole")
    assert found(NAMES, "clavulanic acid") == found(NAMES, "co-amoxiclav")


def test_vaccine_codes_match_exactly_and_a_brand_is_found_in_its_brackets():
    reported = {
        "DT": "DT ADSORBED (NO BRAND NAME)",
        "DTP": "DTP (TRI-IMMUNOL)",
        "DTPHIB": "DTP + HIB (TETRAMUNE)",
        "RV": "ROTAVIRUS (ROTASHIELD)",
        "RV5": "ROTAVIRUS (ROTATEQ)",
        "FLUX": "INFLUENZA (SEASONAL) (NO BRAND NAME)",
        "FLUX(H1N1)": "INFLUENZA (H1N1) (NO BRAND NAME)",
        "COVID19": "COVID19 (COVID19 (MODERNA))",
        "COVID19-2": "COVID19 (COVID19 (NOVAVAX BIVALENT))",
        "MEN": "MENINGOCOCCAL (MENOMUNE-A/C)",
    }
    names = names_of([f"{name}={code}" for code, name in reported.items()])
    assert all(found(names, code) == {name.lower()} for code, name in reported.items())
    for brand, code in {"RotaShield": "RV", "Moderna": "COVID19", "Menomune-A/C": "MEN"}.items():
        assert found(names, brand) == {reported[code].lower()}
    assert not len(names.reported.unresolved("suspect_drugs"))


@pytest.mark.parametrize(
    ("product", "others"),
    [
        ("COVID19 (COVID19 (MODERNA))", ["Moderna", "Spikevax", "Moderna COVID-19 vaccine", "mRNA-1273"]),
        ("COVID19 (COVID19 (MODERNA BIVALENT))", ["Spikevax bivalent"]),
        ("COVID19 (COVID19 (PFIZER-BIONTECH))", ["Pfizer", "PFIZER\\BIONTECH", "Comirnaty (tozinameran)"]),
        ("COVID19 (COVID19 (JANSSEN))", ["J&J", "Johnson & Johnson"]),
        ("HEP B (ENGERIX-B)", ["Engerix B", "hep b (engerix b)"]),
        ("HEP B (NO BRAND NAME)", []),
        ("PNEUMO (PREVNAR13)", ["Prevnar 13"]),
    ],
)
def test_a_vaccines_full_name_maker_or_brand_means_that_product_alone(product, others):
    covid = [f"COVID19 (COVID19 ({maker}))=COVID19" for maker in ("MODERNA", "PFIZER-BIONTECH", "JANSSEN")]
    more = ["HEP B (ENGERIX-B)=HEP", "HEP B (NO BRAND NAME)=HEP", "PNEUMO (PREVNAR13)=PNC13", "PNEUMO (PREVNAR)=PNC"]
    names = names_of([*covid, *more, "COVID19 (COVID19 (MODERNA BIVALENT))=COVID19-2"])
    assert [found(names, name) for name in (product, *others)] == [{product.lower()}] * (1 + len(others))


@settings(max_examples=30)
@given(st.text("AB 1/\\()[]+-.,\n", min_size=1).filter(str.strip))
def test_any_text_can_be_reported_and_asked_for(text):
    assert found(names_of(["aspirin", text, f"x={text}"]), text) is not None
    assert not found(NAMES, text)
