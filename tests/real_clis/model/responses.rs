//! OpenAI's responses, with the code mode in which a model calls tools from a script.

use axum::response::Response;
use orrerix_engine::Usage;
use serde_json::{Value, json};

use super::wire::{
    Answer, Call, Failure, Prompt, Tool, Wire, fresh_id, items, split_at_last, stream, string,
    strings,
};

pub(super) struct Responses;

/// Keeps a script from returning "still running" while a hook waits for a person.
const PATIENT: &str = r#"// @exec: {"yield_time_ms": 600000}"#;

impl Wire for Responses {
    fn serves(&self, path: &str) -> bool {
        path.ends_with("/responses")
    }

    fn read(&self, _: &str, body: &Value) -> Prompt {
        let (offers, conversation): (Vec<_>, Vec<_>) = items(&body["input"])
            .iter()
            .cloned()
            .partition(|item| item["type"] == "additional_tools");
        let (last, news) = split_at_last(&conversation, |item| {
            item["role"] == "assistant"
                || matches!(item["type"].as_str(), Some("function_call" | "custom_tool_call"))
        });
        let offered = offers.iter().chain([body]).flat_map(|offer| items(&offer["tools"]));
        Prompt {
            model: string(&body["model"]).unwrap_or_default(),
            effort: string(&body["reasoning"]["effort"]),
            text: strings(conversation.iter().chain([&body["instructions"]])),
            news: strings(news),
            tools: offered.flat_map(tools).collect(),
            last_calls: full_name(&last["namespace"], last).into_iter().collect(),
            aside: body["text"]["format"].is_object().then_some(r#"{"title":"A task"}"#),
        }
    }

    fn answer(&self, _: &str, _: &Prompt, answer: &Answer, cost: Usage) -> Response {
        let item = match answer {
            Answer::Say(text) => json!({
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": text}],
            }),
            Answer::Call(Call::Script(script)) => json!({
                "type": "custom_tool_call",
                "call_id": fresh_id("call"),
                "name": "exec",
                "input": format!("{PATIENT}\n{script}"),
            }),
            Answer::Call(Call::Function(name, arguments)) => {
                let (namespace, name) = name
                    .split_once('.')
                    .map_or((None, &**name), |(space, name)| (Some(space), name));
                json!({
                    "type": "function_call",
                    "call_id": fresh_id("call"),
                    "namespace": namespace,
                    "name": name,
                    "arguments": arguments.to_string(),
                })
            }
        };
        let input = cost.input + cost.cache_read;
        let usage = json!({
            "input_tokens": input,
            "input_tokens_details": {"cached_tokens": cost.cache_read},
            "output_tokens": cost.output,
            "total_tokens": input + cost.output,
        });
        let id = fresh_id("resp");
        let events = [
            json!({"type": "response.created", "response": {"id": id}}),
            json!({"type": "response.output_item.done", "item": item}),
            json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
        ];
        stream(&events, "")
    }

    fn fail(&self, failure: Failure) -> Response {
        let (mut error, headers) = match failure {
            Failure::UsageLimit(reset) => (
                json!({"type": "usage_limit_reached", "resets_at": reset.as_second()}),
                vec![
                    ("x-codex-primary-used-percent", "100".to_owned()),
                    ("x-codex-primary-window-minutes", "300".to_owned()),
                    ("x-codex-primary-reset-at", reset.as_second().to_string()),
                ],
            ),
            Failure::RateLimit => (json!({"code": "rate_limit_exceeded"}), vec![]),
            Failure::Outage => (json!({"type": "server_error"}), vec![]),
            Failure::SignIn => {
                (json!({"type": "invalid_request_error", "code": "invalid_api_key"}), vec![])
            }
            Failure::UnknownModel => {
                (json!({"type": "invalid_request_error", "code": "model_not_found"}), vec![])
            }
        };
        error["message"] = failure.words().into();
        failure.response(&headers, &json!({"error": error}))
    }
}

/// A tool, or the tools of a namespace.
fn tools(offer: &Value) -> Vec<Tool> {
    let tool = |namespace: &Value, tool: &Value| {
        Some(Tool { name: full_name(namespace, tool)?, schema: tool["parameters"].clone() })
    };
    match offer["tools"].as_array() {
        Some(members) => members.iter().filter_map(|member| tool(&offer["name"], member)).collect(),
        None => tool(&Value::Null, offer).into_iter().collect(),
    }
}

fn full_name(namespace: &Value, tool: &Value) -> Option<String> {
    let name = tool["name"].as_str()?;
    Some(namespace.as_str().map_or(name.to_owned(), |namespace| format!("{namespace}.{name}")))
}
