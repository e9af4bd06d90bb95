use super::xml::Document;
use super::*;

const HEADER: Layout = Layout { format: Format::RFH2, encoding: 273, ccsid: 1208 };
const TEXT: Layout = Layout { format: Format::STRING, encoding: 273, ccsid: 819 };

fn leaves(text: &str) -> Result<Vec<String>, xml::Fault> {
    Document::open(text)?.map(|leaf| leaf.map(|leaf| format!("{}={}", leaf.path, leaf.text))).collect()
}

#[test]
fn chained_headers_of_any_layout_are_all_read_and_the_last_describes_the_body() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let (mut data, mut layout, mut all) = (b"body".to_vec(), TEXT, Vec::new());
        for _ in 0..random.usize(..4) {
            let (encoding, ccsid) = [(273, 1208), (546, 819), (785, 500), (546, 37)][random.usize(..4)];
            let header = Layout { encoding, ccsid, ..HEADER };
            let folders: Vec<_> = (0..random.usize(..3)).map(|_| format!("<é{}/>", random.u16(..))).collect();
            (data, layout) = (wrap(header, &folders, layout, &data), header);
            all.splice(..0, folders);
        }
        let headers = Headers::parse(&data, layout).unwrap();
        assert_eq!((&data[headers.body_offset..], headers.body), (&b"body"[..], TEXT));
        assert_eq!(headers.folders.iter().map(|folder| folder.trim_end()).collect::<Vec<_>>(), all);
    }
}

#[test]
fn a_little_endian_header_can_inherit_its_character_set() {
    let data = b"RFH \x02\0\0\0\x24\0\0\0\x22\x02\0\0\xFE\xFF\xFF\xFFMQSTR\0\0\0\0\0\0\0\xB8\x04\0\0body";
    let headers = Headers::parse(data, Layout { encoding: 546, ccsid: 819, ..HEADER }).unwrap();
    assert_eq!((headers.body_offset, headers.body), (36, Layout { encoding: 546, ..TEXT }));
}

#[test]
fn a_header_cut_anywhere_is_an_error() {
    let data = wrap(HEADER, &["<mcd><Msd>jms_text</Msd></mcd>".into()], TEXT, b"");
    for length in 0..data.len() {
        assert!(Headers::parse(&data[..length], HEADER).is_err(), "{length}");
    }
}

#[test]
fn a_folder_must_be_text_up_to_the_nul_that_ends_it() {
    assert_eq!(folder_text(b"<f>\0</f>\0\xFF", 1208, false).unwrap(), "<f>\0</f>");
    assert!(folder_text(b"<f>\xFF</f>", 1208, false).is_err());
    assert_eq!(folder_text(b"<\0f\0/\0>\0", 1200, true).unwrap(), "<f/>");
}

#[test]
fn folders_are_read_as_xml() {
    let folder =
        " <f x = \"'>\"> <g><a dt='i4'>1</a ><h><b/></h></g>\n<c>&#65;&#x42;&amp;lt;> </c></f>\0junk";
    assert_eq!(leaves(folder).unwrap(), ["g.a=1", "g.h.b=", "c=AB&lt;> "]);
}

#[test]
fn what_is_not_xml_names_its_fault() {
    for (folder, cause) in [
        ("<f><a>1</b></f>", "does not match"),
        ("<f><a>1</a>", "no end tag"),
        ("<f>x<a>1</a></f>", "text stands"),
        ("<f><a>x<b/></a></f>", "text stands"),
        ("<f><a>a&b</a></f>", "not escaped"),
        ("<f><a>&#xd83d;</a></f>", "unknown entity"),
        ("<f><a><![CDATA[x]]></a></f>", "CDATA"),
        ("<f><a dt=i4>1</a></f>", "quotes"),
        ("<f></f><f></f>", "follows"),
    ] {
        assert!(leaves(folder).unwrap_err().contains(cause), "{folder}");
    }
}

#[test]
fn depth_costs_no_stack_and_names_cannot_outgrow_their_folder() {
    let nested =
        |leaves: usize| ["<g>".repeat(100_000), "<a/>".repeat(leaves), "</g>".repeat(100_000)].concat();
    assert_eq!(Document::open(&nested(1)).unwrap().next().unwrap().unwrap().path.len(), 199_999);
    let folder = format!("<f><{0}>{1}</{0}></f>", "g".repeat(4000), "<a/>".repeat(100_000));
    let (read, faults): (Vec<_>, Vec<_>) = Document::open(&folder).unwrap().partition(Result::is_ok);
    assert!(read.into_iter().flatten().map(|leaf| leaf.path.len()).sum::<usize>() <= 32 * folder.len());
    assert_eq!(faults, [Err("its nested names are too long in all")]);
}
