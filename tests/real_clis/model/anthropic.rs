//! Anthropic's messages.

use axum::response::Response;
use orrerix_engine::Usage;
use serde_json::{Value, json};

use super::wire::{
    Answer, Failure, Prompt, Tool, Wire, fresh_id, items, split_at_last, stream, string, strings,
};

pub(super) struct Anthropic;

impl Wire for Anthropic {
    fn serves(&self, path: &str) -> bool {
        path.ends_with("/messages")
    }

    fn read(&self, _: &str, body: &Value) -> Prompt {
        let (last, news) =
            split_at_last(items(&body["messages"]), |message| message["role"] == "assistant");
        let visible = items(&body["tools"]).iter().filter(|tool| tool["defer_loading"] != true);
        let tool = |tool: &Value| {
            Some(Tool { name: string(&tool["name"])?, schema: tool["input_schema"].clone() })
        };
        let calls = items(&last["content"]).iter().filter_map(|block| string(&block["name"]));
        Prompt {
            model: string(&body["model"]).unwrap_or_default(),
            effort: string(&body["output_config"]["effort"]),
            text: strings([&body["system"], &body["messages"]]),
            news: strings(news),
            tools: visible.filter_map(tool).collect(),
            last_calls: calls.collect(),
            aside: items(&body["tools"]).is_empty().then_some(r#"{"title":"A task"}"#),
        }
    }

    fn answer(&self, _: &str, prompt: &Prompt, answer: &Answer, cost: Usage) -> Response {
        let (block, delta, stop) = match answer {
            Answer::Say(text) => (
                json!({"type": "text", "text": ""}),
                json!({"type": "text_delta", "text": text}),
                "end_turn",
            ),
            Answer::Call(call) => {
                let (name, arguments) = call.function();
                (
                    json!({"type": "tool_use", "id": fresh_id("toolu"), "name": name, "input": {}}),
                    json!({"type": "input_json_delta", "partial_json": arguments.to_string()}),
                    "tool_use",
                )
            }
        };
        let message = json!({
            "id": fresh_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": prompt.model,
            "content": [],
            "usage": {
                "input_tokens": cost.input,
                "cache_creation_input_tokens": cost.cache_write,
                "cache_read_input_tokens": cost.cache_read,
                "output_tokens": 0,
            },
        });
        let events = [
            json!({"type": "message_start", "message": message}),
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({
                "type": "message_delta",
                "delta": {"stop_reason": stop},
                "usage": {"output_tokens": cost.output},
            }),
            json!({"type": "message_stop"}),
        ];
        stream(&events, "")
    }

    fn fail(&self, failure: Failure) -> Response {
        let (kind, headers) = match failure {
            Failure::UsageLimit(reset) => (
                "rate_limit_error",
                vec![
                    ("anthropic-ratelimit-unified-status", "rejected".to_owned()),
                    ("anthropic-ratelimit-unified-representative-claim", "five_hour".to_owned()),
                    ("anthropic-ratelimit-unified-reset", reset.as_second().to_string()),
                ],
            ),
            Failure::RateLimit => ("rate_limit_error", vec![]),
            Failure::Outage => ("api_error", vec![]),
            Failure::SignIn => ("authentication_error", vec![]),
            Failure::UnknownModel => ("not_found_error", vec![]),
        };
        let error = json!({"type": kind, "message": failure.words()});
        failure.response(&headers, &json!({"type": "error", "error": error}))
    }
}
