//! Edits to Kubernetes objects held as JSON, so that fields we do not know survive.

use serde_json::Value;

pub type Object = serde_json::Map<String, Value>;

/// The object under `key`. If the key is missing or holds anything else, an empty object is put there.
pub fn object_in<'a>(parent: &'a mut Object, key: &str) -> &'a mut Object {
    as_object(parent.entry(key).or_insert(Value::Null))
}

pub fn as_object(value: &mut Value) -> &mut Object {
    match value {
        Value::Object(object) => object,
        other => {
            *other = Value::Object(Object::new());
            as_object(other)
        }
    }
}

pub fn into_object(value: Value) -> Object {
    match value {
        Value::Object(object) => object,
        _ => Object::new(),
    }
}

pub fn set(parent: &mut Object, key: &str, value: impl Into<Value>) {
    parent.insert(key.to_owned(), value.into());
}

/// Appends to the list under `key`.
pub fn push(parent: &mut Object, key: &str, item: impl Into<Value>) {
    match parent.get_mut(key) {
        Some(Value::Array(items)) => items.push(item.into()),
        _ => set(parent, key, vec![item.into()]),
    }
}

/// Adds entries to the map under `key`. A missing map is created only if there is an entry to add.
pub fn extend<K: AsRef<str>, V: Into<Value>>(
    parent: &mut Object,
    key: &str,
    entries: impl IntoIterator<Item = (K, V)>,
) {
    for (name, value) in entries {
        set(object_in(parent, key), name.as_ref(), value);
    }
}

/// The items of a list, or none for anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The text of a JSON string, or an empty string for any other value.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
