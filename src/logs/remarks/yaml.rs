//! LLVM's optimisation records.
//!
//! They are YAML, but of one fixed shape, and one file's can be tens of megabytes of which one function's are wanted. So
//! they are read line by line.

use super::Remark;
use crate::ir::Frame;
use crate::text::demangle;

/// Reads the remarks on the functions that `is_wanted` picks by symbol.
pub fn read(text: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<Remark> {
    let records = text.split("\n...\n").filter_map(|record| {
        let function = scalar(field(record, "\nFunction:")?);
        is_wanted(&function).then_some((record, function))
    });
    records
        .filter_map(|(record, function)| remark(record, function))
        .collect()
}

fn remark(record: &str, function: String) -> Option<Remark> {
    let (head, arguments) = record.split_once("\nArgs:")?;
    // Every function has copies between registers, so only spills are news.
    if arguments.starts_with("\n  - NumVRCopies:") {
        return None;
    }
    let pass = scalar(field(head, "\nPass:")?);
    let mut remark = Remark {
        function,
        // The target's advice against unrolling is filed as a success.
        is_passed: head.starts_with("--- !Passed") && pass != "TTI",
        pass,
        stack: Vec::from_iter(location(head)),
        ..Remark::default()
    };
    for argument in arguments.split("\n  - ").skip(1) {
        let (key, value) = argument.lines().next()?.split_once(':')?;
        let value = scalar(value);
        match key {
            // The rest spells out the inlining stack, which the code shows better.
            "String" if value == " at callsite " => break,
            "Callee" => remark.message += remark.callee.insert(demangle(&value)),
            "Caller" => remark.message += &demangle(&value),
            _ => remark.message += &value,
        }
        // A function's place has no column and says little, but that of another instruction is the answer.
        let other =
            location(argument).filter(|it| it.column > 0 && remark.stack.first() != Some(it));
        if let Some(Frame { file, line, column }) = other {
            remark.message += &format!(" at {file}:{line}:{column}");
        }
    }
    remark.message = remark.message.trim_end().replace('\n', ". ");
    Some(remark)
}

/// The rest of the line after a key.
fn field<'t>(text: &'t str, key: &str) -> Option<&'t str> {
    text.split_once(key)?.1.lines().next()
}

/// Reads `DebugLoc: { File: x.c, Line: 7, Column: 36 }`, which may be wrapped after a comma.
fn location(text: &str) -> Option<Frame> {
    let (file, rest) = text.split_once("{ File:")?.1.split_once("Line:")?;
    let (line, rest) = rest.split_once(',')?;
    let column = rest.split_once("Column:")?.1.split_once('}')?.0;
    Some(Frame {
        file: scalar(file.trim_end().strip_suffix(',')?),
        line: line.trim().parse().ok().filter(|&line| line > 0)?,
        column: column.trim().parse().ok()?,
    })
}

fn scalar(text: &str) -> String {
    let text = text.trim();
    match text
        .strip_prefix('\'')
        .and_then(|rest| rest.strip_suffix('\''))
    {
        Some(quoted) => quoted.replace("''", "'"),
        // YAML's double quotes are nearly JSON's.
        None => serde_json::from_str(text).unwrap_or_else(|_| text.trim_matches('"').to_owned()),
    }
}
