//! An `Mqi` that writes down each MQCONNX, and then connects to a sandbox whatever was asked.
#![allow(unsafe_code)]

use std::collections::HashSet;
use std::sync::Arc;

use libmqm_sys::*;
use mqferry_sandbox::{Options, Sandbox, SandboxMqi};
use parking_lot::{Mutex, MutexGuard};

/// The process has one TLS set-up, so tests take turns.
static TURN: Mutex<()> = Mutex::new(());

/// One MQCONNX, with copies of all that it pointed to.
#[derive(Clone)]
pub struct Recorded {
    pub queue_manager: String,
    pub options: MQCNO,
    pub channel: Option<MQCD>,
    pub tls: Option<MQSCO>,
    pub security: Option<MQCSP>,
    pub balancing: Option<MQBNO>,
    pub table: String,
    pub peer_name: String,
    /// The user, the password and the token.
    pub login: [String; 3],
    pub repository: Option<Repository>,
    /// The one that the library would really use.
    pub repository_used: Option<Repository>,
}

// SAFETY: the pointers in the copies are never followed.
unsafe impl Send for Recorded {}

#[derive(Clone, PartialEq)]
pub struct Repository {
    pub path: String,
    pub password: String,
    pub content: Vec<u8>,
}

pub struct Seam {
    pub recorder: Arc<Recorder>,
    pub sandbox: Sandbox,
    _turn: MutexGuard<'static, ()>,
}

impl Seam {
    pub fn new() -> Self {
        let (_turn, sandbox) = (TURN.lock(), Sandbox::start(Options::default()).unwrap());
        let recorder = Recorder { client: SandboxMqi::new(), port: sandbox.port(), state: Mutex::default() };
        Self { recorder: Arc::new(recorder), sandbox, _turn }
    }

    pub fn calls(&self) -> Vec<Recorded> {
        self.recorder.state.lock().calls.clone()
    }

    pub fn last(&self) -> Recorded {
        self.calls().pop().unwrap()
    }

    /// The library's set-ups last as long as their own connection, as with `EnvironmentScope=CONNECTION`.
    pub fn scope_tls_to_connections(&self) {
        self.recorder.state.lock().is_per_connection = true;
    }

    /// The library keeps its set-up after the last connection, which the manual says that it does not.
    pub fn keep_tls_for_ever(&self) {
        self.recorder.state.lock().tls_connections.insert(MQHC_UNUSABLE_HCONN);
    }
}

pub struct Recorder {
    client: SandboxMqi,
    port: u16,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    calls: Vec<Recorded>,
    /// As the manual says under MQCNO's SSLConfigPtr: the first TLS connection's, until the last has ended.
    environment: Option<Repository>,
    tls_connections: HashSet<MQHCONN>,
    is_per_connection: bool,
}

pub fn text(field: &[MQCHAR]) -> String {
    field.iter().map(|c| char::from(*c as u8)).collect::<String>().trim_end_matches([' ', '\0']).into()
}

fn padded<const N: usize>(text: &str) -> [MQCHAR; N] {
    std::array::from_fn(|at| *text.as_bytes().get(at).unwrap_or(&b' ') as MQCHAR)
}

/// # Safety
/// `options` leads to whole structures, and to texts as long as they say.
unsafe fn record(name: &MQCHAR48, options: &MQCNO) -> Recorded {
    let lent = |start: MQPTR, length: MQLONG| {
        assert_eq!(start.is_null(), length == 0);
        let bytes = if length == 0 {
            &[]
        } else {
            // SAFETY: as this function requires.
            unsafe { std::slice::from_raw_parts(start.cast(), length as usize) }
        };
        String::from_utf8(bytes.to_vec()).unwrap()
    };
    // SAFETY: as this function requires.
    let (channel, tls, security, balancing) = unsafe {
        (
            options.ClientConnPtr.cast::<MQCD>().as_ref().copied(),
            options.SSLConfigPtr.as_ref().copied(),
            options.SecurityParmsPtr.as_ref().copied(),
            options.BalanceParmsPtr.as_ref().copied(),
        )
    };
    let login = security.map(|it| {
        [
            (it.CSPUserIdPtr, it.CSPUserIdLength),
            (it.CSPPasswordPtr, it.CSPPasswordLength),
            (it.TokenPtr, it.TokenLength),
        ]
        .map(|(start, length)| lent(start, length))
    });
    let repository = tls.map(|tls| Repository {
        path: text(&tls.KeyRepository),
        password: lent(tls.KeyRepoPasswordPtr, tls.KeyRepoPasswordLength),
        content: std::fs::read(text(&tls.KeyRepository)).unwrap_or_default(),
    });
    Recorded {
        queue_manager: text(name),
        options: *options,
        table: lent(options.CCDTUrlPtr.cast(), options.CCDTUrlLength),
        peer_name: channel.map(|it| lent(it.SSLPeerNamePtr, it.SSLPeerNameLength)).unwrap_or_default(),
        login: login.unwrap_or_default(),
        repository_used: repository.clone(),
        repository,
        channel,
        tls,
        security,
        balancing,
    }
}

/// Every verb ends with a completion code and a reason, which are left out of the list.
macro_rules! pass_on {
    ($($verb:ident($($argument:ident: $kind:ty),*);)*) => {$(
        unsafe fn $verb(&self, $($argument: $kind,)* code: &mut MQLONG, reason: &mut MQLONG) {
            // SAFETY: the arguments are the caller's own.
            unsafe { self.client.$verb($($argument,)* code, reason) }
        }
    )*};
}

impl Mqi for Recorder {
    unsafe fn MQCONNX(
        &self,
        name: &MQCHAR48,
        options: &mut MQCNO,
        handle: &mut MQHCONN,
        code: &mut MQLONG,
        reason: &mut MQLONG,
    ) {
        let state = &mut *self.state.lock();
        // SAFETY: mqferry passes whole structures, whatever their versions.
        let mut call = unsafe { record(name, options) };
        let mut channel = MQCD {
            ChannelName: padded("DEV.APP.SVRCONN"),
            ConnectionName: padded(&format!("127.0.0.1({})", self.port)),
            Version: MQCD_VERSION_2,
            ..libmqm_default::MQCD_CLIENT_CONN_DEFAULT
        };
        let mut plain = MQCNO {
            Version: MQCNO_VERSION_2,
            Options: MQCNO_HANDLE_SHARE_BLOCK,
            ClientConnPtr: (&raw mut channel).cast(),
            ..libmqm_default::MQCNO_DEFAULT
        };
        // SAFETY: `plain` leads only to `channel`.
        unsafe { self.client.MQCONNX(&padded("QM1"), &mut plain, handle, code, reason) };
        if *code == MQCC_OK && call.tls.is_some() && !state.is_per_connection {
            if state.tls_connections.is_empty() || state.environment.is_none() {
                state.environment = call.repository.clone();
            } else {
                call.repository_used = state.environment.clone();
                (*code, *reason) = (MQCC_WARNING, MQRC_SSL_ALREADY_INITIALIZED);
            }
            state.tls_connections.insert(*handle);
        }
        state.calls.push(call);
    }

    unsafe fn MQDISC(&self, handle: &mut MQHCONN, code: &mut MQLONG, reason: &mut MQLONG) {
        self.state.lock().tls_connections.remove(handle);
        // SAFETY: the arguments are the caller's own.
        unsafe { self.client.MQDISC(handle, code, reason) }
    }

    pass_on! {
        MQBACK(hconn: MQHCONN);
        MQBEGIN(hconn: MQHCONN, begin_options: Option<&mut MQBO>);
        MQBUFMH(hconn: MQHCONN, hmsg: MQHMSG, buf_msg_hopts: &MQBMHO, msg_desc: PMQVOID, buffer_length: MQLONG,
            buffer: PMQVOID, data_length: &mut MQLONG);
        MQCB(hconn: MQHCONN, operation: MQLONG, callback_desc: Option<&MQCBD>, hobj: MQHOBJ, msg_desc: PMQVOID,
            get_msg_opts: Option<&MQGMO>);
        MQCLOSE(hconn: MQHCONN, hobj: &mut MQHOBJ, options: MQLONG);
        MQCMIT(hconn: MQHCONN);
        MQCONN(qmgr_name: &MQCHAR48, hconn: &mut MQHCONN);
        MQCRTMH(hconn: MQHCONN, crt_msg_hopts: &MQCMHO, hmsg: &mut MQHMSG);
        MQCTL(hconn: MQHCONN, operation: MQLONG, control_opts: &MQCTLO);
        MQDLTMH(hconn: MQHCONN, hmsg: &mut MQHMSG, dlt_msg_hopts: &MQDMHO);
        MQDLTMP(hconn: MQHCONN, hmsg: MQHMSG, dlt_prop_opts: &MQDMPO, name: &MQCHARV);
        MQGET(hconn: MQHCONN, hobj: MQHOBJ, msg_desc: PMQVOID, get_msg_opts: &mut MQGMO, buffer_length: MQLONG,
            buffer: PMQVOID, data_length: &mut MQLONG);
        MQINQ(hconn: MQHCONN, hobj: MQHOBJ, selector_count: MQLONG, selectors: PMQLONG, int_attr_count: MQLONG,
            int_attrs: PMQLONG, char_attr_length: MQLONG, char_attrs: PMQCHAR);
        MQINQMP(hconn: MQHCONN, hmsg: MQHMSG, inq_prop_opts: &mut MQIMPO, name: &MQCHARV, prop_desc: &mut MQPD,
            kind: &mut MQLONG, value_length: MQLONG, value: PMQVOID, data_length: &mut MQLONG);
        MQMHBUF(hconn: MQHCONN, hmsg: MQHMSG, msg_hbuf_opts: &MQMHBO, name: &MQCHARV, msg_desc: PMQVOID,
            buffer_length: MQLONG, buffer: PMQVOID, data_length: &mut MQLONG);
        MQOPEN(hconn: MQHCONN, obj_desc: &mut MQOD, options: MQLONG, hobj: &mut MQHOBJ);
        MQPUT(hconn: MQHCONN, hobj: MQHOBJ, msg_desc: PMQVOID, put_msg_opts: &mut MQPMO, buffer_length: MQLONG,
            buffer: PMQVOID);
        MQPUT1(hconn: MQHCONN, obj_desc: &mut MQOD, msg_desc: PMQVOID, put_msg_opts: &mut MQPMO,
            buffer_length: MQLONG, buffer: PMQVOID);
        MQSET(hconn: MQHCONN, hobj: MQHOBJ, selector_count: MQLONG, selectors: PMQLONG, int_attr_count: MQLONG,
            int_attrs: PMQLONG, char_attr_length: MQLONG, char_attrs: PMQCHAR);
        MQSETMP(hconn: MQHCONN, hmsg: MQHMSG, set_prop_opts: &MQSMPO, name: &MQCHARV, prop_desc: &mut MQPD,
            kind: MQLONG, value_length: MQLONG, value: PMQVOID);
        MQSTAT(hconn: MQHCONN, kind: MQLONG, status: &mut MQSTS);
        MQSUB(hconn: MQHCONN, sub_desc: &mut MQSD, hobj: Option<&mut MQHOBJ>, hsub: &mut MQHOBJ);
        MQSUBRQ(hconn: MQHCONN, hsub: MQHOBJ, action: MQLONG, sub_rq_opts: Option<&mut MQSRO>);
        MQXCNVC(hconn: MQHCONN, options: MQLONG, source_ccsid: MQLONG, source_length: MQLONG,
            source_buffer: PMQCHAR, target_ccsid: MQLONG, target_length: MQLONG, target_buffer: PMQCHAR,
            data_length: &mut MQLONG);
    }
}
