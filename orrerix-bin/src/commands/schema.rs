//! `schema`: the JSON Schemas of what orrerix reads and writes.

use orrerix_engine::{Entry, Notice, PaneRole, RunView, ToolReply, ToolSpec, Workflow};
use orrerix_store::{ProjectSettings, Settings};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, json_schema, schema_for};
use serde_json::{Map, Value};

use crate::args::SchemaName;
use crate::terminal::print;
use crate::{Result, protocol};

pub(super) fn print(name: SchemaName) -> Result {
    print::json(&match name {
        SchemaName::Workflow => schema_for!(Workflow),
        SchemaName::Settings => schema_for!(Settings),
        SchemaName::Project => schema_for!(ProjectSettings),
        SchemaName::Run => output::<RunView>(),
        SchemaName::Entry => output::<Entry>(),
        SchemaName::Notice => output::<Notice>(),
        SchemaName::Protocol => protocol::schema(),
        SchemaName::Tools => tools(),
    })
}

fn output<T: JsonSchema>() -> Schema {
    SchemaSettings::default().for_serialize().into_generator().into_root_schema_for::<T>()
}

/// Each role's tools with their arguments, exactly as its model is offered them.
fn tools() -> Schema {
    let mut generator = SchemaSettings::default().for_serialize().into_generator();
    generator.subschema_for::<ToolReply>();
    let of_role = |role: PaneRole| {
        let tools = ToolSpec::of(role).into_iter().map(|mut tool| {
            tool.schema.insert("description".to_owned(), tool.description.into());
            (tool.name, Value::from(tool.schema))
        });
        let tools: Map<_, _> = tools.collect();
        let schema =
            json_schema!({ "type": "object", "properties": tools, "additionalProperties": false });
        (role.to_string(), Value::from(schema))
    };
    let roles =
        [PaneRole::Planner, PaneRole::Worker, PaneRole::Reviewer, PaneRole::Lead, PaneRole::Step];
    json_schema!({
        "$schema": generator.settings().meta_schema,
        "title": "The arguments of each tool, by role and then by name",
        "description": "Every tool gives a `ToolReply`.",
        "type": "object",
        "properties": roles.into_iter().map(of_role).collect::<Map<_, _>>(),
        "additionalProperties": false,
        "$defs": generator.take_definitions(true),
    })
}
