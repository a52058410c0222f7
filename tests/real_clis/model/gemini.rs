//! Google's `generateContent`.

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use orrerix_engine::Usage;
use serde_json::{Value, json};

use super::wire::{
    Answer, Failure, Prompt, Tool, Wire, items, seconds_until, split_at_last, stream, string,
    strings,
};

pub(super) struct Gemini;

/// What the CLI wants to hear when it asks which model a prompt needs.
const ROUTING: &str = r#"{"complexity_reasoning":"It is simple.","complexity_score":1}"#;

impl Wire for Gemini {
    fn serves(&self, path: &str) -> bool {
        is_streamed(path) || path.ends_with(":generateContent")
    }

    fn read(&self, path: &str, body: &Value) -> Prompt {
        let (last, news) =
            split_at_last(items(&body["contents"]), |content| content["role"] == "model");
        let declared =
            items(&body["tools"]).iter().flat_map(|tool| items(&tool["functionDeclarations"]));
        let tool = |tool: &Value| {
            let schema = tool.get("parametersJsonSchema").unwrap_or(&tool["parameters"]).clone();
            Some(Tool { name: string(&tool["name"])?, schema })
        };
        let calls = items(&last["parts"]).iter();
        let model = path.rsplit('/').next().and_then(|end| end.split(':').next());
        let effort = string(&body["generationConfig"]["thinkingConfig"]["thinkingLevel"]);
        Prompt {
            model: model.unwrap_or_default().to_owned(),
            effort: effort.map(|effort| effort.to_lowercase()),
            text: strings([&body["systemInstruction"], &body["contents"]]),
            news: strings(news),
            tools: declared.filter_map(tool).collect(),
            last_calls: calls.filter_map(|part| string(&part["functionCall"]["name"])).collect(),
            aside: items(&body["tools"]).is_empty().then_some(ROUTING),
        }
    }

    fn answer(&self, path: &str, prompt: &Prompt, answer: &Answer, cost: Usage) -> Response {
        let part = match answer {
            Answer::Say(text) => json!({"text": text}),
            Answer::Call(call) => {
                let (name, arguments) = call.function();
                json!({"functionCall": {"name": name, "args": arguments}})
            }
        };
        let input = cost.input + cost.cache_read;
        let reply = json!({
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "modelVersion": prompt.model,
            "usageMetadata": {
                "promptTokenCount": input,
                "cachedContentTokenCount": cost.cache_read,
                "candidatesTokenCount": cost.output,
                "totalTokenCount": input + cost.output,
            },
        });
        if is_streamed(path) {
            stream(&[reply], "")
        } else {
            ([(CONTENT_TYPE, "application/json")], reply.to_string()).into_response()
        }
    }

    fn fail(&self, failure: Failure) -> Response {
        let (status, details) = match failure {
            Failure::UsageLimit(reset) => (
                "RESOURCE_EXHAUSTED",
                json!([
                    {
                        "@type": "type.googleapis.com/google.rpc.ErrorInfo",
                        "reason": "QUOTA_EXHAUSTED",
                        "domain": "cloudcode-pa.googleapis.com",
                    },
                    {
                        "@type": "type.googleapis.com/google.rpc.RetryInfo",
                        "retryDelay": format!("{}s", seconds_until(reset)),
                    },
                ]),
            ),
            Failure::RateLimit => ("RESOURCE_EXHAUSTED", json!([])),
            Failure::Outage => ("UNAVAILABLE", json!([])),
            Failure::SignIn => ("UNAUTHENTICATED", json!([])),
            Failure::UnknownModel => ("NOT_FOUND", json!([])),
        };
        let error = json!({
            "code": failure.status().as_u16(),
            "status": status,
            "message": failure.words(),
            "details": details,
        });
        failure.response(&[], &json!({"error": error}))
    }
}

fn is_streamed(path: &str) -> bool {
    path.ends_with(":streamGenerateContent")
}
