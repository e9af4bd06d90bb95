//! Scripts as administrators write them.

use libmqm_sys::*;
use mqferry_sandbox::MqscReport;

use super::{QUEUE, contents, plant, start, status};
use crate::support::*;

pub const SITE_SCRIPT: &str = "\
* Objects for the order feed
STOP LISTENER('SYSTEM.DEFAULT.LISTENER.TCP.1') IGNSTATE(YES)
DEFINE QLOCAL('ORDERS.IN') DESCR('Orders (don''t clear); ask first') +
*      MAXDEPTH(1) +
       MAXDEPTH(50000) DEFPSIST(YES) BOTHRESH(3) BOQNAME('ORDERS.BO') TRIGGER REPLACE

DEFINE QALIAS(ORDERS) TARGET(ORDERS.IN)
DEFINE CHANNEL('ORDERS.SVRCONN') CHLTYPE(SVRCONN) TRPTYPE(TCP) MCAUSER('app') SSLCIPH(ANY_TLS12) REPLACE
DEFINE CHANNEL(TO.QM2) CHLTYPE(SDR) CONNAME('qm2(1414)') XMITQ(QM2)
SET CHLAUTH('ORDERS.SVRCONN') TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(CHANNEL) ACTION(REPLACE)
SET AUTHREC PROFILE('ORDERS.**') GROUP('orders') OBJTYPE(QUEUE) AUTHADD(BROWSE,GET,INQ,PUT)
DEFINE AUTHINFO(LDAP) AUTHTYPE(IDPWLDAP) LDAPPWD('secret')
ALTER QMGR MAXUMSGS(500) CHLAUTH(DISABLED)
REFRESH SECURITY(*) TYPE(CONNAUTH)
DIS QL(*) WHERE(CURDEPTH GT 0)
";

#[test]
fn a_site_script_applies_and_names_what_it_skips() {
    let (sandbox, endpoint) = start();
    let report = sandbox.mqsc(SITE_SCRIPT).unwrap();
    assert_eq!(report.applied, 4);
    assert_eq!(
        report.skipped,
        [
            "line 2: STOP LISTENER(SYSTEM.DEFAULT.LISTENER.TCP.1)",
            "line 3: attribute TRIGGER of DEFINE QLOCAL(ORDERS.IN)",
            "line 8: attribute SSLCIPH of DEFINE CHANNEL(ORDERS.SVRCONN)",
            "line 9: DEFINE CHANNEL(TO.QM2)",
            "line 10: SET CHLAUTH(ORDERS.SVRCONN)",
            "line 11: SET AUTHREC",
            "line 12: DEFINE AUTHINFO(LDAP)",
            "line 14: REFRESH SECURITY(*)",
            "line 15: DIS QL(*)",
        ]
    );
    let connection = Endpoint { channel: "ORDERS.SVRCONN".to_owned(), ..endpoint }.connect();
    let queue = connection.open("ORDERS.IN");
    let selectors = [MQIA_MAX_Q_DEPTH, MQIA_DEF_PERSISTENCE, MQIA_BACKOUT_THRESHOLD];
    assert_eq!(selectors.map(|selector| queue.inquire(selector).unwrap()), [50_000, MQPER_PERSISTENT, 3]);
    assert_eq!(connection.manager_attribute(MQIA_MAX_UNCOMMITTED_MSGS), 500);
}

#[test]
fn nothing_in_the_contracts_script_is_skipped() {
    let expected = MqscReport { applied: SCRIPT.matches("DEFINE ").count(), ..MqscReport::default() };
    assert_eq!(start().0.mqsc(SCRIPT), Ok(expected));
}

#[test]
fn every_spelling_defines_the_same_queue() {
    for script in [
        "DEFINE QLOCAL(A.B) MAXDEPTH(42)",
        "define qlocal(a.b) maxdepth(42)",
        "Def Ql('A.B') MaxDepth(42) NoReplace",
        "  DEFINE,QLOCAL ( 'A.B' ),,MAXDEPTH\t( 42 ) ;",
        "DEFINE QLOCAL(,A.B,) MAXDEPTH(42,)",
        "DEFINE QLOCAL(A.B) +  \n   MAXDEPTH(42)",
        "DEFINE QLOCAL('A+\n      .B') MAXDEPTH(4+\n  2)",
        "DEFINE QLOCAL(A-\n.B)-\n MAXDEPTH(42)",
        "\u{feff}* made on Windows\r\nDEFINE QLOCAL(A.B) +\r\n MAXDEPTH(42)\r\n\r\n",
        "* a comment is not continued +\nDEFINE QLOCAL(A.B) MAXDEPTH(42)",
        "DEFINE QLOCAL(A.B) +\n* it's off: MAXDEPTH(1) +\n\n   * so is this\n MAXDEPTH(42)",
        "DEFINE QLOCAL(A.B) DESCR('width +\n   * height') MAXDEPTH(42)",
        "DEFINE QLOCAL(A.B) MAXDEPTH(42) +\n;",
        "DEFINE QLOCAL(A.B)\nALT QL(A.B) MAXDEPTH(42)",
        "ALTER QLOCAL(DEV.QUEUE.1) MAXDEPTH(42)\nDEFINE QLOCAL(A.B) LIKE(DEV.QUEUE.1)",
        "ALTER QLOCAL(SYSTEM.DEFAULT.LOCAL.QUEUE) MAXDEPTH(42)\nDEFINE QLOCAL(A.B)",
        "DEFINE QLOCAL(A.B) MAXDEPTH(42)\nend\nALTER QLOCAL(A.B) MAXDEPTH(1)\nit's over",
    ] {
        let (sandbox, endpoint) = start();
        assert_eq!(sandbox.mqsc(script).map(|report| report.skipped), Ok(Vec::new()), "{script}");
        assert_eq!(endpoint.connect().open("A.B").inquire(MQIA_MAX_Q_DEPTH), Ok(42), "{script}");
    }
}

#[test]
fn quotes_keep_the_case_of_a_name() {
    let (sandbox, _) = start();
    sandbox.mqsc("DEFINE QLOCAL('Mixed')\nDEFINE QLOCAL(Folded)").unwrap();
    let exists = ["Mixed", "MIXED", "Folded", "FOLDED"].map(|name| sandbox.queue_status(name).is_some());
    assert_eq!(exists, [true, false, false, true]);
}

#[test]
fn replace_resets_other_attributes_and_alter_does_not_but_both_keep_messages() {
    let (sandbox, endpoint) = start();
    plant(&sandbox, "kept");
    let attributes_after = |script| {
        sandbox.mqsc(script).unwrap();
        let connection = endpoint.connect();
        [MQIA_MAX_Q_DEPTH, MQIA_DEF_PRIORITY]
            .map(|selector| connection.open(QUEUE).inquire(selector).unwrap())
    };
    assert_eq!(
        attributes_after("ALTER QL(DEV.QUEUE.1) MAXDEPTH(7)\nALTER QL(DEV.QUEUE.1) DEFPRTY(2)"),
        [7, 2]
    );
    assert_eq!(attributes_after("DEFINE QL(DEV.QUEUE.1) DEFPRTY(3) REPLACE"), [5000, 3]);
    assert_eq!(contents(&sandbox), ["kept 0"]);
}

#[test]
fn clear_and_delete_spare_a_queue_that_is_in_use() {
    let (sandbox, endpoint) = start();
    let cause = |script| sandbox.mqsc(script).unwrap_err().cause;
    let connection = endpoint.connect();
    let queue = connection.open(QUEUE);
    queue.fill(&["a"]);
    for script in ["CLEAR QLOCAL(DEV.QUEUE.1)", "DELETE QLOCAL(DEV.QUEUE.1) PURGE"] {
        assert_eq!(cause(script), "queue DEV.QUEUE.1 is open, or has uncommitted messages");
    }
    assert_eq!(queue.close(), OK);
    assert_eq!(cause("DELETE QLOCAL(DEV.QUEUE.1)"), "queue DEV.QUEUE.1 is not empty: add PURGE");
    sandbox.mqsc("CLEAR QLOCAL(DEV.QUEUE.1)").unwrap();
    assert_eq!(status(&sandbox).depth, 0);

    plant(&sandbox, "b");
    sandbox.mqsc("DELETE QL(DEV.QUEUE.1) PURGE\nDELETE QL(DEV.QUEUE.1) IGNSTATE(YES)").unwrap();
    assert_eq!(sandbox.queue_status(QUEUE), None);
    sandbox.mqsc("DELETE CHL(DEV.APP.SVRCONN)").unwrap();
    assert_eq!(endpoint.refusal(), Some(failed(MQRC_UNKNOWN_CHANNEL_NAME)));
}

#[test]
fn an_error_names_its_line_and_stops_the_script_there() {
    for (command, cause) in [
        ("DEFI QLOCAL(A)", "DEFI is not an MQSC command"),
        ("MAXDEPTH(5)", "MAXDEPTH is not an MQSC command"),
        ("DEFINE", "DEFINE needs an object"),
        ("DEFINE QUEUE(A)", "QUEUE is not a kind of MQ object"),
        ("DEFINE QLOCAL(A-B)", "QLOCAL(A-B) needs a name of 1 to 48 letters, digits or . / _ %"),
        ("DEFINE QLOCAL(A-\n  B)", "QLOCAL(A  B) needs a name of 1 to 48 letters, digits or . / _ %"),
        ("DEFINE QLOCAL(' A')", "QLOCAL( A) needs a name of 1 to 48 letters, digits or . / _ %"),
        ("DEFINE QLOCAL(A", "the value of QLOCAL lacks its closing bracket"),
        ("DEFINE QLOCAL('A)", "the value of QLOCAL lacks its closing quote"),
        ("DEFINE QLOCAL(A))", "unexpected )"),
        ("DEFINE QLOCAL(A) +\n MAXDEPHT(5)", "MAXDEPHT is not an attribute of a local queue"),
        ("DEFINE QLOCAL(A) DEFPRTY(10)", "DEFPRTY(10) needs a number from 0 to 9"),
        ("DEFINE QLOCAL(A) MAXMSGL(104857601)", "MAXMSGL(104857601) needs a number from 0 to 104857600"),
        ("DEFINE QLOCAL(A) GET(NO)", "GET(NO) needs DISABLED or ENABLED"),
        ("DEFINE QLOCAL(A) DEFPRTY(1) DEFPRTY(2)", "DEFPRTY is given twice"),
        ("DEFINE QLOCAL(A) REPLACE REPLACE", "REPLACE is given twice"),
        ("DEFINE QLOCAL(A) REPLACE NOREPLACE", "REPLACE and NOREPLACE contradict each other"),
        ("DEFINE QLOCAL(A) NOSHARE SHARE", "NOSHARE and SHARE contradict each other"),
        ("DEFINE QLOCAL(A) SHARE(NO)", "SHARE takes no value"),
        ("DEFINE QLOCAL(BEFORE) REPLACE(NO)", "REPLACE takes no value"),
        ("DELETE QLOCAL(BEFORE) PURGE(NO)", "PURGE takes no value"),
        ("DEFINE QLOCAL(BEFORE)", "queue BEFORE already exists: add REPLACE, or use ALTER"),
        ("DEFINE QLOCAL(A) LIKE(B)", "queue B does not exist"),
        ("ALTER QLOCAL(A) GET(ENABLED)", "queue A does not exist"),
        ("DEFINE CHANNEL(A)", "DEFINE CHANNEL needs CHLTYPE, such as CHLTYPE(SVRCONN)"),
    ] {
        let (sandbox, _) = start();
        let script = format!("* one\r\nDEFINE +\n QLOCAL(BEFORE)\n\n{command}\nDEFINE QLOCAL(AFTER)");
        assert_eq!(sandbox.mqsc(&script).map_err(|error| error.to_string()), Err(format!("line 5: {cause}")));
        let exists = ["BEFORE", "A", "AFTER"].map(|name| sandbox.queue_status(name).is_some());
        assert_eq!(exists, [true, false, false], "{command}");
    }
}

#[test]
fn a_script_for_a_new_queue_manager_runs_to_its_end() {
    let (sandbox, endpoint) = start();
    let script = "\
        ALTER QLOCAL(SYSTEM.DEAD.LETTER.QUEUE) MAXDEPTH(9)
        ALTER CHANNEL(SYSTEM.AUTO.SVRCONN) CHLTYPE(SVRCONN) MCAUSER('nobody')
        ALTER QLOCAL(SYSTEM.ADMIN.QMGR.EVENT) MAXDEPTH(9)
        DEFINE QLOCAL(DEV.QUEUE.1) MAXDEPTH(9)
        DEFINE CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN)
        CLEAR QLOCAL(OLD)
        DELETE QLOCAL(OLD)
        DEFINE QLOCAL(OLD) LIKE(SYSTEM.ADMIN.QMGR.EVENT) MAXDEPTH(9)
        DEFINE CHANNEL(TO.QM2) CHLTYPE(SDR) CONNAME('qm2(1414)') XMITQ(QM2)
        ALTER CHANNEL(TO.QM2) CHLTYPE(SDR) BATCHSZ(5)
        DELETE CHANNEL(TO.QM2)";
    let report = sandbox.mqsc(script).unwrap();
    let skipped: Vec<&str> =
        report.skipped.iter().map(|text| text.split([' ', ':']).nth(1).unwrap()).collect();
    assert_eq!((report.applied, skipped), (5, vec!["3", "6", "7", "8", "9", "10", "11"]));
    assert_eq!(report.skipped[2], "line 7: DELETE QLOCAL(OLD), as the sandbox has no such object");
    for queue in ["SYSTEM.DEAD.LETTER.QUEUE", QUEUE, "OLD"] {
        assert_eq!(endpoint.connect().open(queue).inquire(MQIA_MAX_Q_DEPTH), Ok(9), "{queue}");
    }
}

#[test]
fn only_an_untouched_developer_object_yields_to_a_define() {
    let (sandbox, _) = start();
    sandbox.mqsc("DEFINE QLOCAL(DEV.QUEUE.1)\nALTER QLOCAL(DEV.QUEUE.2) MAXDEPTH(9)").unwrap();
    for queue in ["DEV.QUEUE.1", "DEV.QUEUE.2", "SYSTEM.DEAD.LETTER.QUEUE"] {
        let cause = sandbox.mqsc(&format!("DEFINE QLOCAL({queue})")).unwrap_err().cause;
        assert!(cause.contains("already exists"), "{cause}");
    }
}
