//! The protocol as a JSON Schema.

use schemars::generate::SchemaSettings;
use schemars::{Schema, json_schema};
use serde_json::Value;

use super::method::Results;
use super::{Notification, Request, Response, VERSION};

/// Any line on the socket, in either direction.
///
/// A type may leave out on the way in what it always has on the way out, so a request keeps
/// definitions of its own.
pub(crate) fn schema() -> Schema {
    let inward = SchemaSettings::default().with(|settings| {
        settings.definitions_path = "/$defs/Request/$defs".into();
    });
    let mut inward = inward.into_generator();
    let mut request = <Request as schemars::JsonSchema>::json_schema(&mut inward);
    request.insert("$defs".to_owned(), inward.take_definitions(true).into());

    let mut outward = SchemaSettings::default().for_serialize().into_generator();
    let (response, push) =
        (outward.subschema_for::<Response<Value>>(), outward.subschema_for::<Notification>());
    outward.subschema_for::<Results>();
    let mut definitions = outward.take_definitions(true);
    definitions.insert("Request".to_owned(), request.into());
    json_schema!({
        "$schema": outward.settings().meta_schema,
        "title": "A line on the socket of the orrerix daemon",
        "x-protocol": VERSION,
        "anyOf": [{ "$ref": "#/$defs/Request" }, response, push],
        "$defs": definitions,
    })
}
