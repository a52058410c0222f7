//! OpenAI's chat completions.

use axum::response::Response;
use orrerix_engine::Usage;
use serde_json::{Value, json};

use super::wire::{
    Answer, Failure, Prompt, Tool, Wire, fresh_id, items, split_at_last, stream, string, strings,
};

pub(super) struct Chat;

impl Wire for Chat {
    fn serves(&self, path: &str) -> bool {
        path.ends_with("/chat/completions")
    }

    fn read(&self, _: &str, body: &Value) -> Prompt {
        let (last, news) =
            split_at_last(items(&body["messages"]), |message| message["role"] == "assistant");
        let tool = |tool: &Value| {
            let function = &tool["function"];
            Some(Tool { name: string(&function["name"])?, schema: function["parameters"].clone() })
        };
        let calls = items(&last["tool_calls"]).iter();
        Prompt {
            model: string(&body["model"]).unwrap_or_default(),
            effort: string(&body["reasoning_effort"]),
            text: strings([&body["messages"]]),
            news: strings(news),
            tools: items(&body["tools"]).iter().filter_map(tool).collect(),
            last_calls: calls.filter_map(|call| string(&call["function"]["name"])).collect(),
            aside: items(&body["tools"]).is_empty().then_some("A task"),
        }
    }

    fn answer(&self, _: &str, prompt: &Prompt, answer: &Answer, cost: Usage) -> Response {
        let (delta, finish) = match answer {
            Answer::Say(text) => (json!({"role": "assistant", "content": text}), "stop"),
            Answer::Call(call) => {
                let (name, arguments) = call.function();
                let call = json!({
                    "index": 0,
                    "id": fresh_id("call"),
                    "type": "function",
                    "function": {"name": name, "arguments": arguments.to_string()},
                });
                (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
            }
        };
        let id = fresh_id("chatcmpl");
        let chunk = |delta: Value, finish: Option<&str>| {
            json!({
                "id": id,
                "object": "chat.completion.chunk",
                "created": 1,
                "model": prompt.model,
                "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
            })
        };
        let input = cost.input + cost.cache_read;
        let mut last = chunk(json!({}), Some(finish));
        last["usage"] = json!({
            "prompt_tokens": input,
            "prompt_tokens_details": {"cached_tokens": cost.cache_read},
            "completion_tokens": cost.output,
            "total_tokens": input + cost.output,
        });
        stream(&[chunk(delta, None), last], "data: [DONE]\n\n")
    }

    fn fail(&self, failure: Failure) -> Response {
        let (kind, code) = match failure {
            Failure::UsageLimit(_) => ("insufficient_quota", "insufficient_quota"),
            Failure::RateLimit => ("requests", "rate_limit_exceeded"),
            Failure::Outage => ("server_error", "unavailable"),
            Failure::SignIn => ("invalid_request_error", "invalid_api_key"),
            Failure::UnknownModel => ("invalid_request_error", "model_not_found"),
        };
        let error = json!({"type": kind, "code": code, "message": failure.words()});
        failure.response(&[], &json!({"error": error}))
    }
}
