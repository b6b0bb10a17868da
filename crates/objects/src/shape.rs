//! Reads JSON into a typed value, and reports every value of the wrong type by its path.
//!
//! Unlike a plain deserializer, this one goes on after a problem, suggests a name for an unknown field, and repairs the
//! JSON in place: nulls are removed, and unquoted numbers become text where text belongs. It never repeats a text value
//! in a message, since that may be a secret.

use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error as _, Expected, IntoDeserializer, Visitor};
use serde_json::Value;
use std::cell::RefCell;

use crate::finding::{Findings, Path, Severity, closest};
use crate::json;

pub fn read<T: DeserializeOwned>(value: &mut Value, path: &str, findings: &mut Findings) -> Option<T> {
    let shared = RefCell::new(std::mem::take(findings));
    let root = Node { value, path: Path::Root(path), known_siblings: &[], findings: &shared };
    let result = T::deserialize(root);
    *findings = shared.into_inner();
    if result.is_err() && !findings.has_errors() {
        findings.error(path, "does not have the expected shape");
    }
    result.ok()
}

struct Node<'a> {
    value: &'a mut Value,
    path: Path<'a>,
    known_siblings: &'static [&'static str],
    findings: &'a RefCell<Findings>,
}

impl Node<'_> {
    fn error(&self, message: impl Into<String>) {
        self.findings.borrow_mut().error(self.path.to_string(), message);
    }

    fn warn(&self, message: String) {
        self.findings.borrow_mut().warn(self.path.to_string(), message);
    }

    fn kind(&self) -> &'static str {
        match self.value {
            Value::Null => "empty",
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::String(_) => "text",
            Value::Array(_) => "a list",
            Value::Object(_) => "a map",
        }
    }

    fn mismatch(&self, expected: &str) {
        self.error(format!("must be {expected}, but is {}", self.kind()));
    }

    fn text(&mut self) -> &str {
        match self.value {
            Value::String(_) => {}
            Value::Bool(_) | Value::Number(_) => {
                let kind = self.kind();
                self.warn(format!("is {kind} where Kubernetes wants text; put it in quotes to keep it as written"));
                *self.value = Value::String(self.value.to_string());
            }
            _ => self.mismatch("text"),
        }
        json::text(self.value)
    }

    fn integer<T: TryFrom<i64> + Default>(&mut self) -> T {
        if let Some(number) = self.value.as_str().and_then(|text| text.parse::<i64>().ok()) {
            self.warn("is text where Kubernetes wants a number; remove the quotes".to_owned());
            *self.value = number.into();
        }
        self.value.as_i64().and_then(|number| T::try_from(number).ok()).unwrap_or_else(|| {
            match self.value {
                Value::Number(_) => {
                    self.error(format!("must be a whole number of at most {} bits", 8 * size_of::<T>()))
                }
                _ => self.mismatch("a whole number"),
            }
            T::default()
        })
    }

    fn entries<'de, V: Visitor<'de>>(self, known: &'static [&'static str], visitor: V) -> Result<V::Value, Error> {
        if !self.value.is_object() {
            self.mismatch("a map");
        }
        let Node { value, path, findings, .. } = self;
        let entries = json::as_object(value);
        entries.retain(|_, entry| !entry.is_null());
        visitor.visit_map(MapDeserializer::new(entries.iter_mut().map(|(name, value)| {
            (name.as_str(), Node { value, path: Path::Field(&path, name), known_siblings: known, findings })
        })))
    }
}

impl<'de> IntoDeserializer<'de> for Node<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Node<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        // Kubernetes' int-or-string is the one type that gets here and is not free-form.
        let is_port_like = self.value.is_string() || self.value.as_i64().is_some_and(|n| i32::try_from(n).is_ok());
        if !is_port_like && (&visitor as &dyn Expected).to_string() == "IntOrString" {
            self.mismatch("a whole number or text");
            return visitor.visit_i32(0);
        }
        self.value.clone().deserialize_any(visitor).map_err(Error::custom)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if let Some(flag) = self.value.as_str().and_then(|text| text.parse::<bool>().ok()) {
            self.warn("is text where Kubernetes wants true or false; remove the quotes".to_owned());
            *self.value = flag.into();
        }
        if !self.value.is_boolean() {
            self.mismatch("true or false");
        }
        visitor.visit_bool(*self.value == true)
    }

    fn deserialize_i32<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_i32(self.integer())
    }

    fn deserialize_i64<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_i64(self.integer())
    }

    fn deserialize_str<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.text())
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.value.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Error> {
        if name != "Quantity" {
            return visitor.visit_newtype_struct(self);
        }
        if !(self.value.is_string() || self.value.is_number()) {
            self.mismatch("a quantity such as 500m or 2Gi");
        }
        visitor.visit_newtype_struct(json::text(self.value).into_deserializer())
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if !self.value.is_array() {
            self.mismatch("a list");
        }
        let Node { value, path, findings, .. } = self;
        let items = value.as_array_mut().into_iter().flatten().enumerate();
        visitor.visit_seq(SeqDeserializer::new(items.map(|(index, value)| Node {
            value,
            path: Path::Index(&path, index),
            known_siblings: &[],
            findings,
        })))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.entries(&[], visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.entries(fields, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let chosen = variants.iter().find(|variant| *self.value == **variant).or_else(|| {
            self.error(format!("must be one of {}", variants.join(", ")));
            variants.first()
        });
        visitor.visit_enum(chosen.copied().unwrap_or_default().into_deserializer())
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let is_wanted = !self.findings.borrow().is_full(Severity::Warning);
        if let (Path::Field(_, name), true) = (self.path, is_wanted) {
            self.warn(match closest(name, self.known_siblings.iter().copied()) {
                Some(known) => format!("unknown field; did you mean {known}?"),
                None => "unknown field".to_owned(),
            });
        }
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i128 u8 u16 u32 u64 u128 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct identifier
    }
}
