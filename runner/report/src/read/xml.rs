//! An XML document as a tree, within stated limits.

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

const MAX_DEPTH: usize = 64;

type Error = Box<dyn std::error::Error>;

#[derive(Default)]
pub struct Element {
    pub name: String,
    attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    pub text: String,
}

impl Element {
    fn opened_by(start: &BytesStart) -> Result<Self, Error> {
        let mut attributes = Vec::new();
        for attribute in start.attributes() {
            let attribute = attribute?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
            attributes.push((attribute.key.as_ref().to_owned(), value.into_owned()));
        }
        Ok(Self {
            name: start.local_name().as_ref().to_owned(),
            attributes,
            ..Self::default()
        })
    }

    /// Empty if it is absent.
    pub fn attribute(&self, name: &str) -> &str {
        let found = self.attributes.iter().find(|(key, _)| key == name);
        found.map_or("", |(_, value)| value)
    }

    pub fn children_named<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = &'a Self> {
        let is_named = |child: &&Self| names.contains(&child.name.as_str());
        self.children.iter().filter(is_named)
    }
}

pub fn parse(text: &str) -> Result<Element, String> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    read_root(&mut reader).map_err(|error| {
        let read = &text.as_bytes()[..text.len().min(reader.buffer_position() as usize)];
        let line = memchr::memchr_iter(b'\n', read).count() + 1;
        format!("line {line}: {error}")
    })
}

fn read_root(reader: &mut Reader<&[u8]>) -> Result<Element, Error> {
    let (mut document, mut open) = (Element::default(), Vec::<Element>::new());
    loop {
        let depth = open.len();
        let text = &mut open.last_mut().unwrap_or(&mut document).text;
        match reader.read_event()? {
            Event::Start(_) if depth == MAX_DEPTH => {
                return Err(format!("elements are nested more than {MAX_DEPTH} deep").into());
            }
            Event::Start(start) => open.push(Element::opened_by(&start)?),
            Event::End(_) => {
                let closed = open.pop();
                let parent = open.last_mut().unwrap_or(&mut document);
                parent.children.extend(closed);
            }
            Event::Text(piece) => *text += &piece.xml10_content(),
            Event::CData(piece) => *text += &piece.xml10_content(),
            Event::GeneralRef(name) => match name.resolve_char_ref()? {
                Some(character) => text.push(character),
                None => {
                    *text += resolve_predefined_entity(&name)
                        .ok_or_else(|| format!("unknown entity `&{};`", &*name))?
                }
            },
            Event::Eof => break,
            _ => {}
        }
    }
    match (open.last(), document.children.len()) {
        (Some(element), _) => Err(format!("it ends inside <{}>", element.name).into()),
        (None, 0) => Err("it holds no XML element".into()),
        (None, 1) => Ok(document.children.remove(0)),
        (None, _) => Err("it holds several XML documents".into()),
    }
}
