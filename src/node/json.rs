//! Copies any JavaScript value into JSON, within limits that no cycle, getter or size gets around.

use napi::JsString;
use napi::bindgen_prelude::*;
use serde_json::{Map, Value};

use super::js::{self, Js};
use crate::gate::case::Flaw;

const MAX_CHARACTERS: usize = 16 << 20;
const MAX_VALUES: usize = 200_000;
const MAX_DEPTH: usize = 64;

/// As much of `value` as can be had, and what kept it from being whole.
pub fn copy(value: Js) -> (Value, Option<Flaw>) {
    let mut copier = Copier { characters: MAX_CHARACTERS, values: MAX_VALUES, flaw: None, is_stopped: false };
    (copier.copy(value, 0), copier.flaw)
}

/// For values whose reader makes do with a part.
pub fn lossy(value: Js) -> Value {
    copy(value).0
}

struct Copier {
    characters: usize,
    values: usize,
    flaw: Option<Flaw>,
    /// Past a limit, nothing more that nests is entered.
    is_stopped: bool,
}

impl Copier {
    fn copy(&mut self, value: Js, depth: usize) -> Value {
        self.try_copy(value, depth).unwrap_or_else(|_| {
            js::take_exception(js::env_of(value));
            self.unreadable("The input throws when it is read.".into())
        })
    }

    fn try_copy(&mut self, value: Js, depth: usize) -> Result<Value> {
        Ok(match value.get_type()? {
            ValueType::String => self.text(value)?,
            ValueType::Boolean => js::cast::<bool>(value)?.into(),
            ValueType::Number => match js::cast::<f64>(value)? {
                whole if whole.fract() == 0.0 && whole.abs() < 9e15 => (whole as i64).into(),
                number => number.into(),
            },
            ValueType::Undefined | ValueType::Null => Value::Null,
            ValueType::Object if self.is_stopped => Value::Null,
            ValueType::Object if depth == MAX_DEPTH => {
                self.is_stopped = true;
                self.unreadable(format!("The input holds itself, or is nested past the limit of {MAX_DEPTH} levels."))
            }
            ValueType::Object if value.is_array()? => {
                let list: Object = js::cast(value)?;
                let length = self.take_values(list.get_array_length_unchecked()?);
                (0..length).map(|index| Ok(self.copy(list.get_element(index)?, depth + 1))).collect::<Result<_>>()?
            }
            ValueType::Object if !value.is_typedarray()? => self.fields(js::cast(value)?, depth)?.into(),
            _ => self.unreadable("The input holds a value that is not JSON.".into()),
        })
    }

    fn fields(&mut self, object: Object<'static>, depth: usize) -> Result<Map<String, Value>> {
        let own = KeyCollectionMode::OwnOnly;
        let keys = object.get_all_property_names(own, KeyFilter::Enumerable, KeyConversion::NumbersToStrings)?;
        let mut fields = Map::new();
        for index in 0..self.take_values(keys.get_array_length_unchecked()?) {
            let key: Js = keys.get_element(index)?;
            if js::is(key, ValueType::String) {
                let field: Js = object.get_property_unchecked(key)?;
                if let Value::String(key) = self.text(key)? {
                    let copied = self.copy(field, depth + 1);
                    if !copied.is_null() || !js::is(field, ValueType::Undefined) {
                        fields.insert(key, copied);
                    }
                }
            }
        }
        Ok(fields)
    }

    fn text(&mut self, value: Js) -> Result<Value> {
        let string: JsString = js::cast(value)?;
        let Some(left) = self.characters.checked_sub(string.utf16_len()?) else {
            self.too_large(format!("The input is over the limit of {MAX_CHARACTERS} characters."));
            return Ok(Value::Null);
        };
        self.characters = left;
        let text = js::string(value).ok_or_else(|| Error::from_reason("The string cannot be read."))?;
        if !text.is_ascii() && text.contains('\u{fffd}') && String::from_utf16(&string.into_utf16()?).is_err() {
            self.unreadable("The input holds a lone surrogate, so it is not valid text.".into());
        }
        Ok(text.into())
    }

    /// How many of `count` values may be read.
    fn take_values(&mut self, count: u32) -> u32 {
        let Some(left) = self.values.checked_sub(count as usize) else {
            self.too_large(format!("The input is over the limit of {MAX_VALUES} values."));
            return 0;
        };
        self.values = left;
        count
    }

    fn too_large(&mut self, problem: String) {
        self.is_stopped = true;
        self.flaw = Some(Flaw::TooLarge(problem));
    }

    fn unreadable(&mut self, problem: String) -> Value {
        self.flaw.get_or_insert(Flaw::Unreadable(problem));
        Value::Null
    }
}
