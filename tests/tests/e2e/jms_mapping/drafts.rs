//! Messages that both IBM's client and our sender are asked to send, in `JmsPeer`'s notation.

use std::fmt;
use std::time::Duration;

use mqferry_mq::jms::{Draft, Sender};
use mqferry_mq::{Destination, Message};
use serde_json::{Value, json};

use super::view;

const WRITING_MQMD: &str = "mdWriteEnabled=true&mdMessageContext=2";

pub struct Case {
    pub message: Value,
    options: String,
    pub is_refused: bool,
}

impl Case {
    pub fn uri(&self, queue: &Destination) -> String {
        format!("{}?{}", queue.uri(), self.options)
    }

    pub fn sets_context(&self) -> bool {
        self.options.contains(WRITING_MQMD)
    }

    pub fn send(&self, queue: &Destination, now_ms: i64) -> Result<Message, Box<dyn std::error::Error>> {
        let wanted = &self.message;
        let mut draft = Draft::new(view::body(wanted, "map", "stream"));
        for (name, value) in view::entries(&wanted["properties"]) {
            draft.set_property(&name, value)?;
        }
        if let Some(text) = wanted["correlationId"].as_str() {
            draft.set_correlation_id(text)?;
        }
        if let Some(hex) = wanted["correlationIdHex"].as_str() {
            draft.set_correlation_id_bytes(&view::from_hex(hex))?;
        }
        if let Some(text) = wanted["jmsType"].as_str() {
            draft.set_type(text);
        }
        if let Some(uri) = wanted["replyTo"].as_str() {
            draft.set_reply_to(uri.parse()?);
        }
        if let Some(millis) = wanted["timeToLive"].as_u64() {
            draft.set_time_to_live(Duration::from_millis(millis));
        }
        if let Some(priority) = wanted["priority"].as_i64() {
            draft.set_priority(priority as i32)?;
        }
        let sender =
            Sender { rfh2: true, persistent: wanted["persistent"] != false, ..Sender::plain(queue.clone()) };
        Ok(sender.send(draft, &self.uri(queue).parse()?, now_ms)?)
    }

    fn to(self, options: &str) -> Self {
        Self { options: options.into(), ..self }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "?{} {}", self.options, self.message)
    }
}

/// A text message, unless `fields` say otherwise.
fn case(fields: Value) -> Case {
    let mut message = json!({"type": "text", "text": "hé"});
    message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    Case { message, options: String::new(), is_refused: false }
}

fn field(key: &str) -> impl Fn(&str) -> Case {
    move |text| case(json!({key: text}))
}

fn option(options: &str) -> Case {
    case(json!({"priority": 7, "timeToLive": 7_000_000})).to(options)
}

/// From `name:type:text`, with commas between. `~` stands for `JMS_IBM_`.
fn properties(list: &str) -> Case {
    let list = list.replace('~', "JMS_IBM_");
    let all: Vec<Vec<_>> = list.split(',').map(|entry| entry.splitn(3, ':').collect()).collect();
    case(json!({"properties": all, "replyTo": "R"}))
}

pub fn all() -> Vec<Case> {
    let refused = refused().into_iter().map(|case| Case { is_refused: true, ..case });
    [bodies(), fields(), reserved(), options(), character_sets(), many_names()]
        .into_iter()
        .flatten()
        .chain(refused)
        .collect()
}

fn bodies() -> Vec<Case> {
    let mut values = vec![
        ["s", "string", " a<b>&amp;\"'\n\t\r\u{1}é😀 "],
        ["empty", "string", ""],
        ["nothing", "null", ""],
        ["yes", "boolean", "true"],
        ["no", "boolean", "false"],
        ["$b", "byte", "-128"],
        ["_s", "short", "32767"],
        ["é€", "integer", "-2147483648"],
        ["jms", "long", "9223372036854775807"],
        ["f1", "float", "1e10"],
        ["f2", "float", "0.1"],
        ["d1", "double", "NaN"],
        ["d2", "double", "-Infinity"],
        ["d3", "double", "2e-3"],
        ["d4", "double", "-0.0"],
    ];
    let with_properties = case(json!({"properties": values}));
    values.extend([["a b&<c>'😀", "bytes", "00abff"], ["none", "bytes", ""], ["c", "character", "<"]]);
    let bodies = [
        json!({}),
        json!({"text": ""}),
        json!({"type": "none"}),
        json!({"type": "bytes", "hex": ""}),
        json!({"type": "bytes", "hex": "00ff80c3"}),
        json!({"type": "object", "text": "serialized"}),
        json!({"type": "map", "map": []}),
        json!({"type": "map", "map": values}),
        json!({"type": "stream", "stream": []}),
        json!({"type": "stream", "stream": values.iter().map(|value| &value[1..]).collect::<Vec<_>>()}),
    ];
    let each_way =
        |body: &Value| ["", "targetClient=1", "CCSID=1200"].map(|options| case(body.clone()).to(options));
    bodies.iter().flat_map(each_way).chain([with_properties]).collect()
}

fn fields() -> Vec<Case> {
    let (long_text, long_hex) = ("é".repeat(20), "ab".repeat(25));
    let mut all = Vec::new();
    all.extend(["abc", "", &long_text, "ID:", "ID:aB", "id:ab", "a<😀"].map(field("correlationId")));
    all.extend(["", "00", "ab", &long_hex[2..], &long_hex].map(field("correlationIdHex")));
    all.extend(
        ["t<", "", "mcd://mrm/s/t?format=f", "mcd://xmlnsc", "mcd://mrm//t", "mcd://mrm/s"]
            .map(field("jmsType")),
    );
    all.extend(["R", "queue://QM2/R", "queue:///A/B%C", "topic://a b&/c%20"].map(field("replyTo")));
    all.extend(
        ["queue:///R?targetClient=1&persistence=1&priority=3", "topic://t?CCSID=37"].map(field("replyTo")),
    );
    for options in ["", "targetClient=1"] {
        let everything = json!({
            "correlationId": "c", "replyTo": "R", "jmsType": "t", "priority": 0, "persistent": false, "timeToLive": 999_999,
            "properties": [
                ["JMSXGroupID", "string", "g"], ["JMSXGroupSeq", "integer", "2"], ["u", "byte", "1"],
                ["JMS_IBM_ArmCorrelator", "string", "a"], ["JMS_IBM_ConnectionID", "string", &long_hex[2..]],
            ],
        });
        all.push(case(everything).to(options));
    }
    all.extend([99_999_999_900_u64, 999_999_999_000].map(|millis| case(json!({"timeToLive": millis}))));
    all
}

fn reserved() -> Vec<Case> {
    let plain = [
        "a:string:1,a:integer:2",
        "JMSXGroupID:string:ID:ab,~Last_Msg_In_Group:string:TRUE",
        "JMSXGroupID:integer:5,JMSXGroupSeq:integer:0",
        "JMSXGroupID:null:,~Last_Msg_In_Group:boolean:true",
        "JMSXGroupSeq:string:3,~Last_Msg_In_Group:boolean:true",
        "JMSXUserID:string:x,JMSXAppID:null:,JMSXDeliveryCount:integer:3,JMSXState:long:1",
        "~PutDate:string:20010101,~PutApplType:integer:2,~Retain:integer:1,~MQMD_Priority:integer:7",
        "~Format:string:ABCDEFGHIJ",
        "~Format:double:1.5",
        "~Format:string:",
        "~Encoding:string:546",
        "~Encoding:integer:0",
        "~MsgType:byte:2,~Feedback:short:258",
        "~RMCorrelator:string:w,~SubscriptionUserData:string:s",
        "~Report_Exception:integer:-1,~Report_COA:integer:256,~Report_PAN:integer:2,~Report_NAN:integer:2",
        "~Report_Expiration:integer:2097152,~Report_COD:integer:2048,~Report_Pass_Msg_ID:integer:128",
        "~Report_Pass_Correl_ID:integer:64,~Report_Discard_Msg:integer:-1,~Report_Pass_Discard_And_Expiry:integer:-1",
        "~Character_Set:string:latin1",
        "~Character_Set:integer:37",
        "~Character_Set:string:5348",
        "~Character_Set:string:0",
        "~Character_Set:string:x-UTF-16LE-BOM",
        "~Character_Set:string:UTF-16,~Encoding:integer:546",
        "~Character_Set:string:1200,~Encoding:integer:546",
    ];
    let descriptors = [
        "Report:integer:128,MsgType:integer:2,Expiry:integer:50000,Feedback:string:258,Priority:byte:7",
        "Encoding:integer:546,CodedCharSetId:integer:1208,Format:string:MQHRF2,Persistence:integer:0",
        "MsgId:bytes:01,CorrelId:bytes:02,BackoutCount:integer:3,ReplyToQ:string:X,ReplyToQMgr:string:Y",
        "UserIdentifier:string:a name too long,AccountingToken:bytes:03,ApplIdentityData:integer:4",
        "PutApplType:integer:2,PutApplName:string:n,PutDate:string:20010101,PutTime:string:01010101,ApplOriginData:string:o",
        "GroupId:bytes:04,MsgSeqNumber:integer:3,Offset:integer:4,MsgFlags:integer:10,OriginalLength:integer:900",
    ];
    let written = descriptors
        .map(|list| properties(&format!("~MQMD_{}", list.replace(',', ",~MQMD_"))).to(WRITING_MQMD));
    let overriding = ["~Encoding:integer:273", "~Character_Set:string:819", "~Character_Set:string:0"]
        .map(|list| properties(list).to("CCSID=500&encoding=785"));
    plain.map(properties).into_iter().chain(written).chain(overriding).collect()
}

fn options() -> Vec<Case> {
    let all = "targetClient=0 persistence=1 persistence=2 persistence=3 persistence=-1 persistence=-2 priority=9 \
        priority=4 priority=-1 priority=-2 expiry=5000000 expiry=0 expiry=-2 ccsid=37 CCSID=0 CCSID=13488 \
        encoding=546 encoding=0 encoding=546&CCSID=1200 encoding=546&targetClient=1 messageBody=0 messageBody=1 \
        messageBody=2 targetClient=1&messageBody=0 mdReadEnabled=true&mdWriteEnabled=false&failIfQuiesce=1 \
        messageBody=0&mdWriteEnabled=true&mdMessageContext=1 putAsyncAllowed=0&readAheadAllowed=0&receiveCCSID=37";
    let durable =
        ["persistence=2", "persistence=3"].map(|options| case(json!({"persistent": false})).to(options));
    all.split(' ').map(option).chain(durable).collect()
}

fn character_sets() -> Vec<Case> {
    let samples: [(&[i32], &str); 10] = [
        (&[37, 273, 277, 278, 280, 284, 285, 297, 500, 871, 1047, 819, 850], "äÅñ£ßþ"),
        (&[1140, 1141, 1142, 1143, 1144, 1145, 1146, 1147, 1148, 1149, 923, 1252, 5348], "€äÅñ£ßþ"),
        (&[1208, 1200, 1201, 1202], "€日😀"),
        (&[912, 1250], "łčő"),
        (&[915, 1251], "жЯ"),
        (&[813, 1253], "λΩ"),
        (&[920, 1254], "ğİ"),
        (&[916, 1255], "אב"),
        (&[932, 943], "日本語ｶﾅ"),
        (&[367, 437, 1089, 1256, 1257, 1258], ""),
    ];
    let each = |(ccsids, sample): (&'static [i32], &str)| {
        let message = json!({"text": format!("Az09 []{{}}!|@#$^\r\n{sample}")});
        ccsids.iter().map(move |ccsid| case(message.clone()).to(&format!("CCSID={ccsid}")))
    };
    samples.into_iter().flat_map(each).collect()
}

/// Around the sizes at which the client's hash tables grow, which changes their order.
fn many_names() -> Vec<Case> {
    let mut random = fastrand::Rng::with_seed(1);
    let sizes = (1..=15).chain([23, 24, 25, 47, 48, 49]);
    let case_of = |size| {
        let entry = |number| json!([format!("{}{number}", random.alphabetic()), "integer", "1"]);
        let entries: Vec<_> = (0..size).map(entry).collect();
        case(json!({"type": "map", "map": entries, "properties": entries}))
    };
    sizes.map(case_of).collect()
}

fn refused() -> Vec<Case> {
    let names =
        ["", "a.b", "a-b", "a b", "1a", "a²", "é-", "a𐐀", "JMSType", "JMSXFoo", "~Foo", "~MQMD_Version"];
    let values = [
        "a:bytes:00",
        "a:character:c",
        "JMSXGroupID:string:ID:zz",
        "JMSXGroupSeq:long:1",
        "~Format:null:",
        "~Feedback:long:1",
        "~MsgType:string:x",
        "~Last_Msg_In_Group:integer:1",
        "~MQMD_MsgId:string:ID:ab",
        "~Character_Set:string:nope",
        "~Character_Set:string:UTF-32",
    ];
    let mut all = Vec::from(names.map(|name| properties(&format!("{name}:string:v"))));
    all.extend(values.map(properties));
    all.extend(["ID:abc", "ID:zz"].map(field("correlationId")));
    all.extend(["mcd://", "mcd:///s/t", "mcd://mrm/s/t?x=1"].map(field("jmsType")));
    all.extend(["queue://R", "R?priority=1", "topic://"].map(field("replyTo")));
    all.extend(
        ["CCSID=367", "CCSID=7", "targetClient=2", "persistence=0", "priority=10", "expiry=-1", "encoding=5"]
            .map(option),
    );
    all.extend([json!({"priority": 10}), json!({"type": "map", "map": [["", "null", ""]]})].map(case));
    all
}
