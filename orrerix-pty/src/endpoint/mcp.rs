//! The MCP server that a CLI starts. It holds nothing, and passes each request to the host.

use std::error::Error;
use std::io::{self, Write};

use orrerix_engine::ToolSpec;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::io::{AsyncWriteExt, BufReader, DuplexStream};
use tokio::task::spawn_blocking;

use super::{Request, ask, call};
use crate::cli::SERVER;
use crate::line;

struct Shim;

impl ServerHandler for Shim {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(SERVER, env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = spawn_blocking(|| ask::<Vec<ToolSpec>>(Request::Tools, None)).await;
        let tools = tools.map_err(failed)?.map_err(failed)?.into_iter();
        let tools = tools.map(|tool| Tool::new(tool.name, tool.description, tool.schema));
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default().into();
        let reply = spawn_blocking(move || call(&request.name, arguments)).await;
        // A refusal is a result and no protocol error, so that the model reads it.
        let result = match reply.map_err(failed)? {
            Ok(reply) => CallToolResult::success(vec![ContentBlock::text(reply.result)]),
            Err(why) => CallToolResult::error(vec![ContentBlock::text(why)]),
        };
        Ok(result.into())
    }
}

fn failed(why: impl std::fmt::Display) -> ErrorData {
    ErrorData::internal_error(why.to_string(), None)
}

/// Serves standard input and output until the CLI closes them.
pub(crate) fn mcp() -> u8 {
    let Err(why) = serve() else { return 0 };
    let _ = writeln!(io::stderr(), "error: {why}");
    1
}

/// The library bounds the length of a line, but not how many values it has.
async fn pass_lines(mut to: DuplexStream) -> io::Result<()> {
    let mut input = BufReader::new(tokio::io::stdin());
    loop {
        match line::read(&mut input).await? {
            end if end.is_empty() => return Ok(()),
            line => to.write_all(&line).await?,
        }
    }
}

fn serve() -> Result<(), Box<dyn Error>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let served = runtime.block_on(async {
        let (checked, input) = tokio::io::duplex(1 << 16);
        let serving = async {
            Shim.serve((input, tokio::io::stdout())).await?.waiting().await?;
            Ok(())
        };
        tokio::select! {
            served = serving => served,
            Err(why) = pass_lines(checked) => Err(why.into()),
        }
    });
    // A read of standard input cannot be cancelled, and must not be waited for.
    runtime.shutdown_background();
    served
}
