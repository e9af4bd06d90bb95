//! The MQI's structures on the wire: as in IBM's manual, with pointers of four bytes.

use libmqm_sys::{MQCHARV, MQGMO, MQMD, MQOD, MQPMO, MQSD, MQSTS};

use super::fields::{Fields, Structure};

impl Structure for MQMD {
    const EYE_CATCHER: &[u8; 4] = b"MD  ";
    const LATEST_VERSION: i32 = 2;
    const DEFAULT: Self = libmqm_default::MQMD_DEFAULT;

    fn version(&mut self) -> &mut i32 {
        &mut self.Version
    }

    fn visit(&mut self, fields: &mut impl Fields) {
        fields.integers([&mut self.Report, &mut self.MsgType, &mut self.Expiry, &mut self.Feedback]);
        fields.integers([&mut self.Encoding, &mut self.CodedCharSetId]);
        fields.characters(&mut self.Format);
        fields.integers([&mut self.Priority, &mut self.Persistence]);
        fields.bytes(&mut self.MsgId);
        fields.bytes(&mut self.CorrelId);
        fields.integers([&mut self.BackoutCount]);
        fields.characters(&mut self.ReplyToQ);
        fields.characters(&mut self.ReplyToQMgr);
        fields.characters(&mut self.UserIdentifier);
        fields.bytes(&mut self.AccountingToken);
        fields.characters(&mut self.ApplIdentityData);
        fields.integers([&mut self.PutApplType]);
        fields.characters(&mut self.PutApplName);
        fields.characters(&mut self.PutDate);
        fields.characters(&mut self.PutTime);
        fields.characters(&mut self.ApplOriginData);
        if self.Version >= 2 {
            fields.bytes(&mut self.GroupId);
            fields.integers([&mut self.MsgSeqNumber, &mut self.Offset]);
            fields.integers([&mut self.MsgFlags, &mut self.OriginalLength]);
        }
    }
}

impl Structure for MQOD {
    const EYE_CATCHER: &[u8; 4] = b"OD  ";
    const LATEST_VERSION: i32 = 4;
    const DEFAULT: Self = libmqm_default::MQOD_DEFAULT;

    fn version(&mut self) -> &mut i32 {
        &mut self.Version
    }

    fn visit(&mut self, fields: &mut impl Fields) {
        fields.integers([&mut self.ObjectType]);
        fields.characters(&mut self.ObjectName);
        fields.characters(&mut self.ObjectQMgrName);
        fields.characters(&mut self.DynamicQName);
        fields.characters(&mut self.AlternateUserId);
        if self.Version >= 2 {
            fields.integers([&mut self.RecsPresent, &mut self.KnownDestCount]);
            fields.integers([&mut self.UnknownDestCount, &mut self.InvalidDestCount]);
            fields.unused::<16>();
        }
        if self.Version >= 3 {
            fields.bytes(&mut self.AlternateSecurityId);
            fields.characters(&mut self.ResolvedQName);
            fields.characters(&mut self.ResolvedQMgrName);
        }
        if self.Version >= 4 {
            for string in [&mut self.ObjectString, &mut self.SelectionString, &mut self.ResObjectString] {
                visit_string(string, fields);
            }
            fields.integers([&mut self.ResolvedType]);
        }
    }
}

impl Structure for MQSD {
    const EYE_CATCHER: &[u8; 4] = b"SD  ";
    const LATEST_VERSION: i32 = 1;
    const DEFAULT: Self = libmqm_default::MQSD_DEFAULT;

    fn version(&mut self) -> &mut i32 {
        &mut self.Version
    }

    fn visit(&mut self, fields: &mut impl Fields) {
        fields.integers([&mut self.Options]);
        fields.characters(&mut self.ObjectName);
        fields.characters(&mut self.AlternateUserId);
        fields.bytes(&mut self.AlternateSecurityId);
        fields.integers([&mut self.SubExpiry]);
        for string in [&mut self.ObjectString, &mut self.SubName, &mut self.SubUserData] {
            visit_string(string, fields);
        }
        fields.bytes(&mut self.SubCorrelId);
        fields.integers([&mut self.PubPriority]);
        fields.bytes(&mut self.PubAccountingToken);
        fields.characters(&mut self.PubApplIdentityData);
        visit_string(&mut self.SelectionString, fields);
        fields.integers([&mut self.SubLevel]);
        visit_string(&mut self.ResObjectString, fields);
    }
}

impl Structure for MQPMO {
    const EYE_CATCHER: &[u8; 4] = b"PMO ";
    const LATEST_VERSION: i32 = 3;
    const DEFAULT: Self = libmqm_default::MQPMO_DEFAULT;

    fn version(&mut self) -> &mut i32 {
        &mut self.Version
    }

    fn visit(&mut self, fields: &mut impl Fields) {
        fields.integers([&mut self.Options, &mut self.Timeout, &mut self.Context]);
        fields.integers([&mut self.KnownDestCount, &mut self.UnknownDestCount, &mut self.InvalidDestCount]);
        fields.characters(&mut self.ResolvedQName);
        fields.characters(&mut self.ResolvedQMgrName);
        if self.Version >= 2 {
            fields.unused::<24>();
        }
        if self.Version >= 3 {
            fields.unused::<16>();
            fields.integers([&mut self.Action, &mut self.PubLevel]);
        }
    }
}

impl Structure for MQGMO {
    const EYE_CATCHER: &[u8; 4] = b"GMO ";
    const LATEST_VERSION: i32 = 4;
    const DEFAULT: Self = libmqm_default::MQGMO_DEFAULT;

    fn version(&mut self) -> &mut i32 {
        &mut self.Version
    }

    fn visit(&mut self, fields: &mut impl Fields) {
        fields.integers([&mut self.Options, &mut self.WaitInterval, &mut self.Signal1, &mut self.Signal2]);
        fields.characters(&mut self.ResolvedQName);
        if self.Version >= 2 {
            fields.integers([&mut self.MatchOptions]);
            for status in [&mut self.GroupStatus, &mut self.SegmentStatus, &mut self.Segmentation] {
                fields.characters(std::array::from_mut(status));
            }
            fields.unused::<1>();
        }
        if self.Version >= 3 {
            fields.bytes(&mut self.MsgToken);
            fields.integers([&mut self.ReturnedLength]);
        }
        if self.Version >= 4 {
            fields.unused::<12>();
        }
    }
}

impl Structure for MQSTS {
    const EYE_CATCHER: &[u8; 4] = b"STAT";
    const LATEST_VERSION: i32 = 2;
    const DEFAULT: Self = libmqm_default::MQSTS_DEFAULT;

    fn version(&mut self) -> &mut i32 {
        &mut self.Version
    }

    fn visit(&mut self, fields: &mut impl Fields) {
        fields.integers([&mut self.CompCode, &mut self.Reason]);
        fields.integers([&mut self.PutSuccessCount, &mut self.PutWarningCount, &mut self.PutFailureCount]);
        fields.integers([&mut self.ObjectType]);
        fields.characters(&mut self.ObjectName);
        fields.characters(&mut self.ObjectQMgrName);
        fields.characters(&mut self.ResolvedObjectName);
        fields.characters(&mut self.ResolvedQMgrName);
        if self.Version >= 2 {
            visit_string(&mut self.ObjectString, fields);
            visit_string(&mut self.SubName, fields);
            fields.integers([&mut self.OpenOptions, &mut self.SubOptions]);
        }
    }
}

fn visit_string(string: &mut MQCHARV, fields: &mut impl Fields) {
    fields.unused::<4>();
    fields.integers([&mut string.VSOffset, &mut string.VSBufSize, &mut string.VSLength, &mut string.VSCCSID]);
}
